package wire

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

const markKey = "cache_control"

// CarryMark gives the last cache mark of a message to the turns that stand in for
// it. The last block that can take a mark gets it.
func CarryMark(message []byte, turns [][]byte) {
	var mark []byte
	for _, block := range codec.Blocks(rawjson.AsObject(message).Get("content")) {
		if codec.IsCachePoint(block) {
			last := rawjson.AsObject(WithoutMarks(turns[len(turns)-1]))
			turns[len(turns)-1] = last.Set("content", rawjson.Array(append(rawjson.AsArray(last.Get("content")), block.Raw)...)).Raw
		}
		if block.Has(markKey) {
			mark = block.Get(markKey)
		}
	}
	if mark == nil {
		return
	}
	for i, raw := range slices.Backward(turns) {
		turn := rawjson.AsObject(raw)
		blocks := rawjson.AsArray(turn.Get("content"))
		if !codec.Blank(turn.Text("content")) {
			blocks = [][]byte{codec.Typed("text").Set("text", turn.Get("content")).Raw}
		}
		for j := range slices.Backward(blocks) {
			if block := rawjson.AsObject(blocks[j]); !strings.HasSuffix(block.Text("type"), "thinking") {
				blocks[j] = block.Set(markKey, mark).Raw
				turns[i] = turn.Set("content", rawjson.Array(blocks...)).Raw
				return
			}
		}
	}
}

// WithoutMarks gives a message without the cache marks on its blocks.
func WithoutMarks(message []byte) []byte {
	object := rawjson.AsObject(message)
	blocks := rawjson.AsArray(object.Get("content"))
	if len(blocks) == 0 || !MayHoldMark(message) {
		return message
	}
	blocks = slices.DeleteFunc(blocks, func(raw []byte) bool { return codec.IsCachePoint(rawjson.AsObject(raw)) })
	for i, raw := range blocks {
		if block := rawjson.AsObject(raw); block.Has(markKey) {
			blocks[i] = block.Delete(markKey).Raw
		}
	}
	return object.Set("content", rawjson.Array(blocks...)).Raw
}
