package clients

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// Outline gives the steps of a call's command as they were typed, each on one
// line and with its separator. It leaves out comments, the text of
// here-documents and the cd that gave the call its folder. For any other call
// it gives Arg.
func (a *Action) Outline() (steps []string) {
	l := lexer{src: a.Command}
	l.list(0)
	from := 0
	for _, gap := range append(l.gaps, gap{start: len(l.src), end: len(l.src)}) {
		step := textutil.OneLine(strings.ReplaceAll(l.src[from:gap.start], "\\\n", " "))
		if step != "" {
			steps = append(steps, step)
		}
		if gap.heredoc && len(steps) > 0 {
			steps[len(steps)-1] += " …"
		}
		from = gap.end
	}
	if len(steps) == 0 {
		return []string{a.Arg}
	}
	if len(steps) > 1 && a.Arg != textutil.OneLine(a.Command) && !contains(steps[0], " & ") { // Arg is without the cd
		steps = steps[1:]
	}
	// On one line, a step that a line break ended would run into the next.
	for i, step := range steps[:len(steps)-1] {
		last := step[strings.LastIndexByte(step, ' ')+1:]
		if !strings.ContainsAny(step[len(step)-1:], ";&|({") && !slices.Contains([]string{"do", "then", "else"}, last) {
			steps[i] += ";"
		}
	}
	return steps
}

// OnlyLooks reports whether a step of a command is not known to change anything or run tests.
func OnlyLooks(step string) bool {
	var a Action
	a.readStages(split(step), 0)
	return !a.Effect && !a.Test
}

var searchers = setOf(`rg grep egrep fgrep ugrep ag pgrep`)

// EndsInSearch reports whether the command's exit code may be a search's, for
// which 1 means only that nothing matched.
func (a *Action) EndsInSearch() bool {
	stages := split(a.Command)
	if len(stages) == 0 || contains(a.Arg, "&&") { // an earlier step may have failed
		return false
	}
	words := unwrapRunners(stages[len(stages)-1].words)
	return len(words) > 0 && (searchers[program(words[0])] || len(words) > 1 && words[0] == "git" && words[1] == "grep")
}
