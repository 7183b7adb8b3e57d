package cli

import (
	"strconv"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
)

const problemsShown = 10

// reportProblems tells in a few lines what was wrong with a transcript that
// could still be read, and with the sub-agents inside it.
func reportProblems(a *app, name string, t *source.Transcript) {
	var problems []source.Problem
	unknown := 0
	for _, t := range withSubagents(t) {
		problems = append(problems, t.Problems...)
		unknown += t.Unknown
	}
	for shown := 0; shown < problemsShown && len(problems) > 0; shown++ {
		p, times := problems[0], 1
		for times < len(problems) && problems[times] == p {
			times++
		}
		problems = problems[times:]
		place := name
		if p.Line > 0 {
			place += ":" + strconv.Itoa(p.Line)
		}
		if times > 1 {
			p.Cause += " (" + textutil.Count(times, "time") + ")"
		}
		a.notef("warning: %s: %s", place, p.Cause)
	}
	if len(problems) > 0 {
		a.notef("warning: %s: and %s", name, textutil.Count(len(problems), "more problem"))
	}
	if unknown > 0 {
		a.notef("note: %s: kept %s of unknown type, which no view shows", name, textutil.Count(unknown, "record"))
	}
}

// withSubagents gives t and every transcript inside it.
func withSubagents(t *source.Transcript) []*source.Transcript {
	all := []*source.Transcript{t}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Subagents...)
	}
	return all
}
