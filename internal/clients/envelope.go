package clients

import (
	"strings"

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

// Ended reports whether a result's envelope says how its process ended.
func Ended(resultText string) bool {
	o := unwrap(bare(resultText))
	return o.outcome.State() != transcript.Unknown && o.running == ""
}

func unwrap(text string) opened {
	for _, e := range known.envelopes {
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

// openBackground reads the note that a command was left running.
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
