package anthropic

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Define gives a tool's definition.
func (Codec) Define(tool codec.Tool) []byte { return tool.Define(rawjson.Object{}, "input_schema").Raw }

// Answer gives one message, since all of a reply's results must share one.
func (Codec) Answer(results []codec.Result) [][]byte {
	blocks := make([][]byte, len(results))
	for i, r := range results {
		block := codec.Typed("tool_result").SetText("tool_use_id", r.CallID).SetText("content", r.Text)
		if r.Failed {
			block = block.Set("is_error", []byte("true"))
		}
		blocks[i] = block.Raw
	}
	return [][]byte{rawjson.Object{}.SetText("role", "user").Set("content", rawjson.Array(blocks...)).Raw}
}

// Reply gives a reply's message, unless it is empty, and its usage.
func (Codec) Reply(body rawjson.Object) (messages [][]byte, usage transcript.Usage, ok bool) {
	usage = transcript.Usage{
		CacheRead: codec.Usage(body, "cache_read_input_tokens"), CacheWrite: codec.Usage(body, "cache_creation_input_tokens"),
		Output: codec.Usage(body, "output_tokens"),
	}
	usage.Input = codec.Usage(body, "input_tokens") + usage.CacheRead + usage.CacheWrite
	// The provider sends blank text, but does not take it back.
	blocks := slices.DeleteFunc(rawjson.AsArray(body.Get("content")), func(raw []byte) bool {
		block := rawjson.AsObject(raw)
		return codec.IsText(block) && codec.Blank(block.Text("text"))
	})
	if len(blocks) > 0 {
		messages = [][]byte{rawjson.Object{}.SetText("role", "assistant").Set("content", rawjson.Array(blocks...)).Raw}
	}
	return messages, usage, body.Has("content")
}
