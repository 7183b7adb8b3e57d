package source

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// genaiEvents reads content as Google's SDK writes it, for Gemini CLI and Qwen
// Code: a string, a part, or a list of either.
func genaiEvents(content []byte) (events []transcript.Event) {
	parts := rawjson.AsArray(content)
	if len(content) > 0 && content[0] != '[' {
		parts = [][]byte{content}
	}
	for _, raw := range parts {
		switch part := parseObject(raw); {
		case part == nil:
			events = appendText(events, transcript.Message, rawjson.Unquote(raw))
		case part.has("functionCall"):
			call := part.object("functionCall")
			events = append(events, callEvent(call.text("id"), call.text("name"), call.get("args")))
		case part.has("functionResponse"):
			events = append(events, genaiResult(part.object("functionResponse")))
		case part.flag("thought"):
			events = appendText(events, transcript.Thinking, part.text("text"))
		case part.has("text"):
			events = appendText(events, transcript.Message, part.text("text"))
		case strings.HasPrefix(part.object("inlineData").text("mimeType"), "image/"):
			events = append(events, codec.Block(codec.Typed("image")))
		default:
			events = append(events, codec.Other(rawjson.AsObject(raw)))
		}
	}
	return events
}

func genaiResult(o object) transcript.Event {
	result := transcript.Event{Kind: transcript.Result, CallID: o.text("id"), Tool: o.text("name")}
	response := o.object("response")
	if response.has("error") {
		result.Outcome.Status = transcript.Failed
	}
	if len(response) == 1 && rawjson.IsString(response[0].Value) {
		result.Text = rawjson.Unquote(response[0].Value)
	} else {
		result.Text = codec.TextOrJSON(o.get("response"))
	}
	return result
}

// genaiWhole joins events into one of the given kind.
func genaiWhole(kind transcript.Kind, events []transcript.Event) transcript.Event {
	whole := transcript.Event{Kind: kind}
	var texts []string
	for i := range events {
		ev := &events[i]
		if ev.Text != "" {
			texts = append(texts, ev.Text)
		}
		if ev.Kind == transcript.Result {
			whole.Outcome = ev.Outcome
		}
		whole.Images += ev.Images
		whole.Documents += ev.Documents
		whole.OpaqueTokens += ev.OpaqueTokens
	}
	whole.Text = strings.Join(texts, "\n")
	return whole
}

// describeGenaiResult adds what the client noted about a call beside its result.
func describeGenaiResult(result *transcript.Event, note object) {
	result.DisplayChars = displayChars(note.get("resultDisplay"))
	switch note.text("status") {
	case "success":
		if result.Outcome.Status == "" {
			result.Outcome.Status = transcript.OK
		}
	case "error":
		result.Outcome.Status = transcript.Failed
	case "cancelled":
		result.Outcome.Status = transcript.Unknown
		if strings.Contains(result.Text, "User did not allow") || strings.Contains(result.Text, "User denied") {
			result.Outcome.Status = transcript.Denied
		}
	}
}
