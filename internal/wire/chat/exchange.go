package chat

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Define gives a tool's definition.
func (Codec) Define(tool codec.Tool) []byte {
	return codec.Typed("function").Set("function", tool.Define(rawjson.Object{}, "parameters").Raw).Raw
}

// Answer gives a message for each result.
func (Codec) Answer(results []codec.Result) (messages [][]byte) {
	for _, r := range results {
		messages = append(messages, rawjson.Object{}.SetText("role", "tool").SetText("tool_call_id", r.CallID).SetText("content", r.Flagged()).Raw)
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
