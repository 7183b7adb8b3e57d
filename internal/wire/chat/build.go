package chat

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const defaultModel = "gpt-5.5"

// Build writes one message for each result, and one for each other message.
func (Codec) Build(frame rawjson.Object, messages []codec.Message) rawjson.Object {
	var list [][]byte
	for _, m := range messages {
		message := rawjson.Object{}.SetText("role", string(m.Role))
		if m.Role == transcript.Tool {
			for _, result := range m.Parts {
				list = append(list, message.SetText("tool_call_id", result.CallID).SetText("content", codec.Plain(result.Event)).Raw)
			}
			continue
		}
		content, calls := buildContent(m), buildCalls(m.Parts)
		switch {
		case content != nil:
			message = message.Set("content", content)
		case calls != nil:
			message = message.Set("content", []byte("null"))
		default:
			continue
		}
		message = addReasoning(message, m.Parts)
		if calls != nil {
			message = message.Set("tool_calls", rawjson.Array(calls...))
		}
		list = append(list, message.Raw)
	}
	return frame.Set("messages", rawjson.Array(list...))
}

// buildContent prefers a string, which every compatible server takes.
func buildContent(m codec.Message) []byte {
	native := func(part codec.Part) bool { return part.Native.Has("type") && part.OpaqueTokens > 0 }
	if m.Role == transcript.User && slices.ContainsFunc(m.Parts, native) {
		var blocks [][]byte
		for _, part := range m.Parts {
			if block := codec.Content(part, "text"); block != nil {
				blocks = append(blocks, block)
			}
		}
		return rawjson.Array(blocks...)
	}
	var texts []string
	for _, part := range m.Parts {
		if text := codec.Plain(part.Event); part.Kind != transcript.Call && part.Kind != transcript.Thinking && !codec.Blank(text) {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return nil
	}
	return rawjson.Quote(strings.Join(texts, "\n\n"))
}

func buildCalls(parts []codec.Part) (calls [][]byte) {
	for _, part := range parts {
		if part.Kind != transcript.Call {
			continue
		}
		function := rawjson.Object{}.SetText("name", part.Tool).SetText("arguments", string(codec.Arguments(part.Text)))
		call := rawjson.Object{}.SetText("id", part.CallID).SetText("type", "function").Set("function", function.Raw)
		if part.Native.Has("extra_content") { // Gemini wants its thought signature back.
			call = call.Set("extra_content", part.Native.Get("extra_content"))
		}
		calls = append(calls, call.Raw)
	}
	return calls
}

func addReasoning(message rawjson.Object, parts []codec.Part) rawjson.Object {
	for _, part := range parts {
		for _, key := range reasoningKeys {
			if part.Kind == transcript.Thinking && part.Native.Has(key) {
				message = codec.Default(message, key, rawjson.ValidUnicode(part.Native.Get(key)))
			}
		}
	}
	return message
}

// Complete adds a model.
func (Codec) Complete(body rawjson.Object) rawjson.Object {
	return codec.Default(body, "model", rawjson.Quote(defaultModel))
}
