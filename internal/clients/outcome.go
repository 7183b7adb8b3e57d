package clients

import (
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// unflaggedTools are Claude Code's own, for which it omits is_error on success.
var unflaggedTools = setOf(`Read Write Edit MultiEdit NotebookEdit NotebookRead Grep Glob LS LSP Task Agent
	TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskStop KillShell KillBash WebFetch WebSearch
	Skill SlashCommand ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree
	SendMessage TeamCreate TeamDelete CronCreate CronDelete CronList ScheduleWakeup
	ListMcpResourcesTool ReadMcpResourceTool`)

var refusalOpenings = []string{
	"The user doesn't want to proceed with this tool use",
	"The user doesn't want to take this action",
	"Permission for this ",
	"Permission to use ",
	"Claude requested permissions to ",
	"This command requires approval",
	"User rejected ",
	"The user rejected ",
	"The user has specified a rule which prevents you",
	"exec command rejected by user",
	"patch rejected",
	"user rejected MCP tool call",
	"user cancelled MCP tool call",
	"Command blocked by PreToolUse hook",
	"Tool call blocked by PreToolUse hook",
	"Tool execution was blocked",
	"Tool execution denied",
	"[Operation Cancelled] Reason: User ",
	"The tool call is rejected by the user",
	"Permission denied and could not request permission from user",
	"Action rejected: ",
	"Blocked: ",
}

var interruptionOpenings = []string{
	"[Request interrupted by user",
	"[Tool execution was interrupted",
	"[Tool result missing due to internal error",
	"[Operation Cancelled]",
	"Interrupted by user",
	"Cancelled: parallel tool call",
	"Sibling tool call errored",
	"aborted by user",
	"Tool execution aborted",
	"Operation aborted",
	"Skipped due to queued user message",
	"No result provided",
	"Command was cancelled by user",
}

// launchOpenings announce work that goes on after the result.
var launchOpenings = []string{"Async agent launched", "Spawned successfully", "Monitor started", "Agent started in background"}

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
		} else if rules.FlagsErrors && unflaggedTools[result.Tool] {
			flag.Status = transcript.OK
		}
	}
	class := ClassOf(result.Tool)
	// Where the wire has an error flag, a client that reports a failure sets it.
	mayHaveFailed := flag.Status == transcript.Failed || flag.Status == "" && !rules.FlagsErrors
	switch {
	case mayHaveFailed && isRefusal(text, flag.Status == transcript.Failed):
		return transcript.Outcome{Status: transcript.Denied}
	case mayHaveFailed && isInterruption(text, class),
		(class == Agent || result.Tool == "Monitor") && hasPrefix(text, launchOpenings...):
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
	for _, e := range envelopes {
		if e.onFailure && !mayHaveFailed || !e.tools[tool] && (e.tools != nil || !shell) {
			continue
		}
		if o, ok := e.open(text); ok {
			return o.outcome, o.garbled
		}
	}
	return unenveloped(text, tool), false
}

// unenveloped knows the results that Codex's tools give without an envelope.
func unenveloped(text, tool string) transcript.Outcome {
	switch {
	case tool == "update_plan" && text == "Plan updated":
		return transcript.Outcome{Status: transcript.OK}
	case !codexTools[tool]:
	case hasPrefix(text, "apply_patch verification failed", "failed to parse function arguments",
		"exec_command failed", "write_stdin failed", "execution error: ", "failed in sandbox"):
		return transcript.Outcome{Status: transcript.Failed}
	case tool == "apply_patch" && hasPrefix(text, "Success. Updated the following files"):
		return transcript.Outcome{Status: transcript.OK}
	}
	return transcript.Outcome{}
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
	return hasPrefix(line, refusalOpenings...)
}

func isInterruption(text string, class Class) bool {
	if text == "aborted" || hasPrefix(text, interruptionOpenings...) {
		return true
	}
	if class != Shell {
		return false
	}
	before, line := cutLastLine(text)
	return line == "Command aborted" || line == "<error>Command was aborted before completion</error>" ||
		hasPrefix(line, "aborted by user") && hasPrefix(before, "Wall time")
}
