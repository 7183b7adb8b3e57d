package responses

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Define gives a tool's definition. Strict, the default here, would make every argument required.
func (Codec) Define(tool codec.Tool) []byte {
	return tool.Define(codec.Typed("function"), "parameters").Set("strict", []byte("false")).Raw
}

// Answer gives an item for each result.
func (Codec) Answer(results []codec.Result) (items [][]byte) {
	for _, r := range results {
		items = append(items, codec.Typed("function_call_output").SetText("call_id", r.CallID).SetText("output", r.Flagged()).Raw)
	}
	return items
}

// Reply gives a reply's items and its usage.
func (Codec) Reply(body rawjson.Object) (items [][]byte, usage transcript.Usage, ok bool) {
	return rawjson.AsArray(body.Get("output")), transcript.Usage{
		Input: codec.Usage(body, "input_tokens"), Output: codec.Usage(body, "output_tokens"),
		CacheRead:  codec.Usage(body, "input_tokens_details", "cached_tokens"),
		CacheWrite: codec.Usage(body, "input_tokens_details", "cache_write_tokens"),
	}, body.Has("output")
}
