package chat

import (
	"cmp"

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
	r.Allow(tools, func(tool codec.Tool) rawjson.Object {
		return codec.Typed("function").Set("function", rawjson.Object{}.SetText("name", tool.Name).Raw)
	})
	return r.Define(tools, func(tool codec.Tool) rawjson.Object {
		return codec.Typed("function").Set("function", tool.Define(rawjson.Object{}, "parameters").Raw)
	})
}

// WantsJSON reads the response format.
func (Codec) WantsJSON(r *codec.Request) bool { return codec.IsJSONFormat(r, "response_format") }

// AskUsage sets the option without which a stream has no usage.
func (Codec) AskUsage(r *codec.Request) bool {
	options := rawjson.AsObject(r.Object.Get("stream_options"))
	if !r.Streamed || string(options.Get("include_usage")) == "true" {
		return false
	}
	r.Object = r.Object.Set("stream_options", options.Set("include_usage", []byte("true")).Raw)
	return true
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
		CacheRead: cmp.Or(
			codec.Usage(body, "prompt_tokens_details", "cached_tokens"),
			codec.Usage(body, "cached_tokens"),           // Kimi
			codec.Usage(body, "prompt_cache_hit_tokens"), // DeepSeek
		),
		CacheWrite: codec.Usage(body, "prompt_tokens_details", "cache_write_tokens"),
	}, len(message.Members) > 0
}
