package clients

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// Claude Code words a call that was stopped as a refusal, and then corrects itself.
const stoppedNotRefused = "this call was stopped while running"

// settle gives the outcome of a paired result, whose Outcome so far holds what
// its reader found.
func settle(result *transcript.Event, rules transcript.Rules) transcript.Outcome {
	flag := result.Outcome
	if flag.HasExit || flag.Status == transcript.Denied || flag.Status == transcript.Unknown {
		return flag
	}
	text, toolError := cutToolError(bare(result.Text))
	if flag.Status == "" {
		if toolError {
			flag.Status = transcript.Failed
		} else if rules.FlagsErrors && slices.Contains(known.unflagged, result.Tool) {
			flag.Status = transcript.OK
		}
	}
	class := ClassOf(result.Tool)
	// Where the wire has an error flag, a client that reports a failure sets it.
	mayHaveFailed := flag.Status == transcript.Failed || flag.Status == "" && !rules.FlagsErrors
	switch {
	case mayHaveFailed && isRefusal(text, true) && contains(text, stoppedNotRefused):
		return unknown
	case mayHaveFailed && isRefusal(text, flag.Status == transcript.Failed):
		return transcript.Outcome{Status: transcript.Denied}
	case mayHaveFailed && isInterruption(text, class),
		startsJob(result.Tool, text):
		return unknown
	}
	outcome, garbled := enveloped(text, result.Tool, mayHaveFailed)
	if outcome.Status == "" || flag.Status == transcript.Failed && outcome.Status == transcript.OK {
		outcome = flag
	}
	if garbled && outcome.Status == transcript.OK {
		return unknown
	}
	outcome.Status = outcome.State()
	return outcome
}

// enveloped gives what an envelope of this tool says, or the zero outcome.
func enveloped(text, tool string, mayHaveFailed bool) (outcome transcript.Outcome, garbled bool) {
	shell := ClassOf(tool) == Shell
	for _, e := range known.envelopes {
		if e.onFailure && !mayHaveFailed || !e.tools[tool] && (e.tools != nil || !shell) {
			continue
		}
		if o, ok := e.open(text); ok {
			return o.outcome, o.garbled
		}
	}
	return codexPlainOutcome(text, tool), false
}

// isRefusal reports whether text opens with a client's words for a call that a
// user, a permission rule or a hook did not let run.
func isRefusal(text string, flagged bool) bool {
	line := strings.TrimPrefix(firstLine(text), "Error: ")
	switch {
	case !flagged && hasPrefix(line, "Blocked: ", "User rejected ", "patch rejected", "Action rejected: ", "Permission for this "):
		// Without a flag, these could as well be a tool's own output.
		return hasPrefix(line, "patch rejected by user", "patch rejected: ")
	case hasPrefix(line, "Permission to use ", "Permission for this "):
		return contains(text, "denied")
	case hasPrefix(line, "Hook PreToolUse:", "PreToolUse:"):
		return contains(line, "denied", "hook error", "blocking error", "blocked")
	case hasPrefix(line, "exec_command failed"):
		return contains(line, "Rejected(")
	}
	return hasPrefix(line, known.refusals...)
}

func isInterruption(text string, class Class) bool {
	if text == "aborted" || hasPrefix(text, known.interruptions...) {
		return true
	}
	if class != Shell {
		return false
	}
	before, line := cutLastLine(text)
	return line == "Command aborted" || line == "<error>Command was aborted before completion</error>" ||
		hasPrefix(line, "aborted by user") && hasPrefix(before, "Wall time")
}
