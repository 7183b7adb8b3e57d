package clients

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// opened is a result taken out of its client's envelope.
type opened struct {
	body    string
	outcome transcript.Outcome // zero if the envelope does not say
	running string             // the id of a process that has not ended
	garbled bool               // it states an exit code that cannot be read
}

// envelope is one way in which a client wraps results. Output can imitate any
// of them, so each settles an outcome only for the tools that use it.
type envelope struct {
	open  func(text string) (opened, bool)
	tools set // nil for any shell tool
	// onFailure marks an envelope that the client never writes on success.
	onFailure bool
}

var codexTools = setOf(`shell shell_command exec_command write_stdin local_shell container.exec unified_exec apply_patch exec wait`)

var envelopes = []envelope{
	{open: openCodexHeader, tools: codexTools},
	{open: openCodexJSON, tools: codexTools},
	{open: openExitHeader, onFailure: true},
	{open: openBackground},
	{open: openTaskOutput, tools: setOf(`TaskOutput BashOutput`)},
	{open: openReport, tools: setOf(`run_shell_command`)},
	{open: openKimi, tools: setOf(`Shell Bash`)},
	{open: openReturnCode, tools: setOf(`bash`)},
	{open: trailer("Command exited with code ", "Command failed with exit code: "), onFailure: true},
	{open: openCopilot, tools: setOf(`bash powershell read_bash write_bash read_powershell write_powershell`)},
	{
		open:  trailer("[Command finished with exit code ", "[The command completed with exit code ", "[exit code: "),
		tools: setOf(`execute_bash terminal bash`),
	},
}

var unknown = transcript.Outcome{Status: transcript.Unknown}

// Output gives a result without the envelope that its client put around it.
func Output(resultText string) string {
	text := bare(resultText)
	if inner, ok := cutToolError(text); ok {
		return inner
	}
	return unwrap(text).body
}

// Running gives the id of the process that a result says is still running, or
// "". Later calls continue it under [Action.Session].
func Running(resultText string) string { return unwrap(bare(resultText)).running }

func unwrap(text string) opened {
	for _, e := range envelopes {
		if o, ok := e.open(text); ok {
			return o
		}
	}
	return opened{body: text}
}

// bare removes the reminders that Claude Code appends to a result.
func bare(text string) string {
	for {
		rest, ok := strings.CutSuffix(strings.TrimRight(text, space), "</system-reminder>")
		if !ok {
			return text
		}
		i := strings.LastIndex(rest, "<system-reminder>")
		if i < 0 || i > 0 && rest[i-1] != '\n' {
			return text
		}
		text = strings.TrimRight(rest[:i], "\r\n")
	}
}

func cutToolError(text string) (string, bool) {
	inner, ok := strings.CutPrefix(text, "<tool_use_error>")
	if !ok {
		return text, false
	}
	return strings.TrimSuffix(strings.TrimRight(inner, space), "</tool_use_error>"), true
}

// exited reads an exit code. Clients write -1 when they have none.
func exited(code string) (transcript.Outcome, bool) {
	n, ok := rawjson.Int([]byte(code))
	if !ok {
		return transcript.Outcome{}, false
	}
	if n == -1 {
		return unknown, true
	}
	return transcript.Exited(n), true
}

// openCodexHeader reads the lines that Codex puts before "Output:".
func openCodexHeader(text string) (opened, bool) {
	if hasPrefix(text, "Command: ") { // the echoed command may span lines
		_, text, _ = strings.Cut(text, "\nChunk ID: ")
		_, text, _ = strings.Cut(text, "\n")
	}
	var o opened
	timed, script := false, false
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		line = strings.TrimSuffix(line, "\r")
		if code, ok := cutPrefix(line, "Process exited with code ", "Exit code: "); ok {
			o.outcome, _ = exited(code)
			continue
		}
		if id, ok := cutPrefix(line, "Process running with session ID ", "Script running with cell ID "); ok {
			o.outcome, o.running = unknown, id
			continue
		}
		switch {
		case line == "Output:":
			if o.body = text; script {
				o.body, o.running = scriptOutput(text)
			}
			return o, timed
		case line == "Script completed", line == "Script terminated":
			o.outcome, script = unknown, true
		case line == "Script failed":
			o.outcome, script = transcript.Outcome{Status: transcript.Failed}, true
		case hasPrefix(line, "Wall time"):
			timed = true
		case !hasPrefix(line, "Chunk ID: ", "Original token count: ", "Total output lines: "):
			return opened{}, false
		}
	}
	return opened{}, false
}

// scriptOutput reads what a script printed, which is often the object that
// exec_command returned to it.
func scriptOutput(text string) (body, running string) {
	text = strings.TrimLeft(text, "\n")
	if doc := object(text); doc.Get("wall_time_seconds").Exists() && doc.Get("output").Exists() {
		return doc.Get("output").Str, doc.Get("session_id").String()
	}
	_, line := cutLastLine(text)
	if id, ok := cutPrefix(line, "SESSION_ID=", "session_id="); ok {
		running = leading(id, isDigit)
	}
	return text, running
}

func openCodexJSON(text string) (opened, bool) {
	if !hasPrefix(text, `{"output":`, `{"metadata":`) {
		return opened{}, false
	}
	doc := object(text)
	outcome, ok := exited(doc.Get("metadata.exit_code").Raw)
	output := doc.Get("output")
	return opened{body: output.Str, outcome: outcome}, ok && output.Type == gjson.String
}

// openExitHeader reads Claude Code's first line for a failed command.
func openExitHeader(text string) (opened, bool) {
	rest, ok := cutPrefix(text, "Exit code ", "Error: Exit code ")
	if !ok {
		return opened{}, false
	}
	code, body, _ := strings.Cut(rest, "\n")
	outcome, ok := exited(code)
	if hasPrefix(body, "[Request interrupted by user") {
		outcome = unknown
	}
	return opened{body: body, outcome: outcome}, ok
}

func openBackground(text string) (opened, bool) {
	if !hasPrefix(text, "Command running in background", "Command was manually backgrounded",
		"Command exceeded the assistant-mode blocking budget", "Command did not complete within", "Background shell started") {
		return opened{}, false
	}
	_, id, ok := strings.Cut(text, "ID: ")
	if !ok {
		_, id, _ = strings.Cut(text, "id: ")
	}
	return opened{body: text, outcome: unknown, running: leading(id, isName)}, true
}

// openTaskOutput reads Claude Code's report on a background process.
func openTaskOutput(text string) (opened, bool) {
	if !hasPrefix(text, "<retrieval_status>", "<status>running</status>\n\n", "<status>completed</status>\n\n",
		"<status>failed</status>\n\n", "<status>killed</status>\n\n") {
		return opened{}, false
	}
	head, body, ok := strings.Cut(text, "<output>")
	if ok {
		body = strings.Trim(strings.TrimSuffix(strings.TrimRight(body, space), "</output>"), "\n")
	} else {
		head, _, _ = strings.Cut(text, "<stdout>")
		body = text
	}
	o := opened{body: body, outcome: unknown}
	switch status := element(head, "status"); status {
	case "running", "pending":
		o.running = element(head, "task_id")
	case "completed":
		o.outcome.Status = transcript.OK
	case "failed":
		o.outcome.Status = transcript.Failed
	}
	code := element(head, "exit_code")
	outcome, ok := exited(code)
	if o.garbled = !ok && code != ""; ok && o.outcome != unknown {
		o.outcome = outcome
	}
	return o, true
}

// openReport reads the fields that Gemini CLI and Qwen Code put around output.
func openReport(text string) (opened, bool) {
	if !hasPrefix(text, "Command: ", "Output: ") {
		return opened{}, false
	}
	var o opened
	fields := 0
	for ; fields < 6; fields++ {
		before, line := cutLastLine(text)
		if code, ok := strings.CutPrefix(line, "Exit Code: "); ok && o.outcome.Status == "" {
			if o.outcome, ok = exited(code); !ok {
				o.outcome = unknown
			}
		} else if !hasPrefix(line, "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: (none)", "Stderr: (empty)") {
			break
		}
		text = before
	}
	if o.body = strings.TrimPrefix(text, "Output: "); hasPrefix(text, "Command: ") {
		if _, body, ok := strings.Cut(text, "\nOutput: "); ok {
			o.body = body
		}
	}
	return o, fields > 0
}

// openKimi reads the note that Kimi puts before a command's output.
func openKimi(text string) (opened, bool) {
	if body, ok := strings.CutPrefix(text, "<system>Command executed successfully.</system>"); ok {
		return opened{body: strings.TrimPrefix(body, "\n"), outcome: transcript.Exited(0)}, true
	}
	rest, ok := strings.CutPrefix(text, "<system>ERROR: Command failed with exit code: ")
	if !ok {
		return opened{}, false
	}
	_, body, _ := strings.Cut(rest, "</system>")
	outcome, ok := exited(leading(rest, isName))
	return opened{body: strings.TrimPrefix(body, "\n"), outcome: outcome}, ok
}

// openReturnCode reads mini-swe-agent's observation.
func openReturnCode(text string) (opened, bool) {
	rest, ok := strings.CutPrefix(text, "<returncode>")
	if !ok {
		return opened{}, false
	}
	code, body, _ := strings.Cut(rest, "</returncode>")
	outcome, ok := exited(code)
	body = strings.TrimSpace(body)
	if inner, wrapped := strings.CutPrefix(body, "<output>"); wrapped {
		body = strings.Trim(strings.TrimSuffix(inner, "</output>"), "\n")
	}
	return opened{body: body, outcome: outcome}, ok
}

// trailer reads an exit code that follows one of openings on the last line.
func trailer(openings ...string) func(string) (opened, bool) {
	return func(text string) (opened, bool) {
		body, line := cutLastLine(text)
		code, ok := cutPrefix(line, openings...)
		if !ok {
			return opened{}, false
		}
		outcome, ok := exited(strings.TrimRight(code, ".]"))
		if !ok {
			return opened{body: text, garbled: true}, true
		}
		return opened{body: body, outcome: outcome}, true
	}
}

// openCopilot reads the closing line of Copilot CLI's shell tools.
func openCopilot(text string) (opened, bool) {
	body, line := cutLastLine(text)
	rest, ok := cutPrefix(line, "<shellId: ", "<command with shellId: ", "<exited ", "<command started in ")
	if !ok || !strings.HasSuffix(rest, ">") {
		return opened{}, false
	}
	if outcome, ok := exited(between(rest, "with exit code ", ">")); ok {
		return opened{body: body, outcome: outcome}, true
	}
	_, id, _ := strings.Cut(line, "shellId: ")
	return opened{body: text, outcome: unknown, running: leading(id, isName)}, true
}
