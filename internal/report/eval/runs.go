package eval

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/transcript"
)

// ShellRun is a command that an agent ran, and how it ended.
type ShellRun struct {
	Request string // the user's latest
	Command string // as the agent would propose it, with a cd if the call named a folder
	Output  string
	Failed  bool

	ref    transcript.Ref // of the result
	callID string
	cause  string // empty unless it failed and said why
}

// runs gives the session's commands in the order in which they ended.
func (s *Session) runs() (all []ShellRun) {
	var request string
	calls, running := map[transcript.ID]ShellRun{}, map[string]ShellRun{}
	for _, e := range s.entries {
		for _, ev := range e.Events {
			switch run, called := calls[ev.Call]; {
			case ev.Origin == transcript.Typed:
				request = clients.Words(ev.Text)
			case ev.Kind == transcript.Call:
				action := clients.Describe(&ev)
				if started, ok := running[action.Session]; ok {
					calls[ev.ID] = started
				} else if action.Class == clients.Shell && action.Session == "" && action.Arg != "" {
					calls[ev.ID] = ShellRun{Request: request, Command: s.proposal(action), callID: ev.CallID}
				}
			case ev.Kind != transcript.Result || !called:
			case clients.Running(ev.Text) != "":
				running[clients.Running(ev.Text)] = run
			default:
				run.ref, run.Output = ev.Ref, clients.Output(ev.Text)
				run.Failed = ev.Outcome.Status == transcript.Failed
				if run.Failed {
					run.cause = cause(run.Output)
				}
				all = append(all, run)
			}
		}
	}
	return all
}

func (s *Session) proposal(action clients.Action) string {
	command := strings.TrimSpace(cmp.Or(action.Command, action.Arg))
	if action.Folder == "" || action.Folder == s.info.Folder || strings.HasPrefix(command, "cd ") {
		return command
	}
	return "cd " + action.Folder + " && " + command
}

// Text is the command without regard to spacing. It is the measure's own idea
// of the same command, so that evidence cannot score by changing its own.
func (r ShellRun) Text() string { return strings.Join(strings.Fields(r.Command), " ") }

// cause is the words of a diagnostic, if they are enough to tell it from others.
func cause(output string) string {
	const leastWords = 4
	words := strings.FieldsFunc(index.Diagnostic(output), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) < leastWords {
		return ""
	}
	return strings.Join(words, " ")
}

// repeats reports whether both failed, with the same command or the same cause.
func (r ShellRun) repeats(earlier ShellRun) bool {
	return r.Failed && earlier.Failed && (r.cause != "" && r.cause == earlier.cause || r.Text() == earlier.Text())
}
