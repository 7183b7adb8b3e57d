package clients

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// scriptOf gives the call's Codex code-mode script, or "". A format without
// free-form tools carries it as the argument "input".
func scriptOf(call *transcript.Event, args gjson.Result) string {
	script := call.Text
	if args.Exists() {
		script = args.Get("input").Str
	}
	if call.Tool != "exec" || !contains(script, "tools.", "text(") {
		return ""
	}
	return script
}

// readScript reads a Codex code-mode script without running it: the string
// literals, and the names before them, show which tools it calls with what.
func (a *Action) readScript(script string) {
	var commands []string
	var steps []Step
	var statuses []string
	var session, input string
	for name, value := range literals(script) {
		switch {
		case hasPrefix(strings.TrimSpace(value), "*** Begin Patch"):
			a.readPatch(value)
		case name == "cmd", name == "command":
			commands = append(commands, value)
		case name == "workdir" && a.Folder == "":
			a.Folder = value
		case name == "session_id":
			session = value
		case name == "chars":
			input = value
		case name == "step":
			steps = append(steps, Step{Text: value, Status: "todo"})
		case name == "status":
			statuses = append(statuses, stepStatus(value))
		}
	}
	for i := range min(len(steps), len(statuses)) {
		steps[i].Status = statuses[i]
	}
	if len(commands) == 0 {
		commands = listedCommands(script)
	}
	switch {
	case len(commands) > 0:
		a.readCommand(strings.Join(commands, "\n"))
	case len(a.Changed) > 0:
		a.Class, a.Arg = Edit, strings.Join(distinct(a.Changed), ", ")
	case session != "":
		a.continueSession(session, input)
	case len(steps) > 0:
		a.Class = Plan
	default:
		if _, call, ok := strings.Cut(script, "tools."); ok {
			tool := leading(call, isName)
			a.Class, a.Arg = ClassOf(tool), call
			a.Effect = a.Class == Other && changesThings(tool, gjson.Result{})
		}
	}
	if len(steps) > 0 {
		a.setSteps(steps)
	}
}

// listedCommands gives the commands of a script that lists them first, and then
// runs them in a loop.
func listedCommands(script string) (commands []string) {
	list, _, runs := strings.Cut(script, "tools.exec_command")
	if !runs || !contains(list, ".map(", ".forEach(", "for (", "for(") {
		return nil
	}
	for name, value := range literals(list) {
		if name == "" && contains(value, " ") && (isLetter(value[0]) || value[0] == '.') {
			commands = append(commands, value)
		}
	}
	return commands
}

// literals yields the strings and whole numbers of JavaScript source, each with
// the property or variable that it is assigned to, if any.
func literals(src string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		last, name := "", ""
		for src != "" {
			n, literal := 1, false
			switch c := src[0]; {
			case c == '"' || c == '\'' || c == '`':
				last, n = scriptString(src)
				literal = true
			case isName(c):
				last = leading(src, isName)
				n, literal = len(last), isDigit(c)
			case hasPrefix(src, "//"):
				n = len(firstLine(src))
			}
			if literal && !yield(name, last) {
				return
			}
			if c := src[0]; c == ':' || c == '=' {
				name = last
			} else if c > ' ' {
				name = ""
			}
			src = src[n:]
		}
	}
}

// scriptString decodes the string that src starts with, and gives its length.
func scriptString(src string) (value string, n int) {
	var out strings.Builder
	for n = 1; n < len(src) && src[n] != src[0]; n++ {
		if src[n] != '\\' || n+1 == len(src) {
			out.WriteByte(src[n])
			continue
		}
		n++
		switch c := src[n]; {
		case c == 'u' && n+5 <= len(src):
			out.WriteString(gjson.Parse(`"` + src[n-1:n+5] + `"`).Str)
			n += 4
		case strings.IndexByte("nrt", c) >= 0:
			out.WriteByte("\n\r\t"[strings.IndexByte("nrt", c)])
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), min(n+1, len(src))
}
