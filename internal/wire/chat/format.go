package chat

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Format is OpenAI Chat Completions, and the servers that copy it.
var Format = &codec.Format{
	Codec: Codec{codec.Common{ListKey: "messages", ReplyKey: "choices", MaxTools: 128}},
	Name:  "chat", Vendor: "OpenAI", KeyVariable: "OPENAI_API_KEY", Framing: codec.SSE,
	Routes:      []codec.Route{{Suffix: "/chat/completions"}},
	InputCounts: [][]string{{"usage", "prompt_tokens"}, {"usage", "total_tokens"}},
	Rules:       transcript.Rules{AlternatingRoles: true},
}

// AddTools defines the tools that r lacks.
func (Codec) AddTools(r *codec.Request, tools []codec.Tool) bool {
	return r.Define(tools, func(tool codec.Tool) rawjson.Object {
		return codec.Typed("function").Set("function", tool.Define(rawjson.Object{}, "parameters").Raw)
	})
}

// Answer gives a message for each result, and then one for all their media.
func (Codec) Answer(results []codec.Result) (messages [][]byte) {
	var media []transcript.Media
	for _, r := range results {
		messages = append(messages, rawjson.Object{}.SetText("role", "tool").SetText("tool_call_id", r.CallID).SetText("content", r.Flagged()).Raw)
		media = append(media, r.Media...)
	}
	if len(media) > 0 {
		messages = append(messages, mediaMessage(media))
	}
	return messages
}

// Reply gives the message of a reply's first choice, and its usage.
func (Codec) Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool) {
	choices := rawjson.AsArray(body.Get("choices"))
	if len(choices) == 0 {
		return nil, usage, false
	}
	message := rawjson.AsObject(rawjson.AsObject(choices[0]).Get("message"))
	return [][]byte{codec.Default(message, "role", rawjson.Quote("assistant")).Raw}, transcript.Usage{
		Input: codec.Usage(body, "prompt_tokens"), Output: codec.Usage(body, "completion_tokens"),
		CacheRead:  codec.Usage(body, "prompt_tokens_details", "cached_tokens"),
		CacheWrite: codec.Usage(body, "prompt_tokens_details", "cache_write_tokens"),
	}, len(message.Members) > 0
}
