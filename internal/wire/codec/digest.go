package codec

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// blockLevels counts a message's blocks and the blocks of a result. Below them,
// and in a call's arguments, a key named like a cache mark is data.
const blockLevels = 2

// Digest hashes what a message says. It ignores cache marks, key order, white
// space, escaping, and whether content is a string or one text block.
func Digest(message rawjson.Object) rawjson.Sum { return digestObject(message, blockLevels) }

func digestObject(o rawjson.Object, levels int) rawjson.Sum {
	if o.Members == nil {
		return hash(o.Raw)
	}
	fields := make([]rawjson.Field, 0, len(o.Members))
	for _, m := range o.Members {
		switch {
		case isCacheMark(m.Key):
		case levels > 0 && m.Value[0] == '[' && (m.Key == "content" || m.Key == "output" || m.Key == "tool_calls"):
			fields = append(fields, rawjson.Field{Key: m.Key, Sum: digestBlocks(Blocks(m.Value), levels-1)})
		default:
			fields = append(fields, rawjson.Field{Key: m.Key, Sum: hash(m.Value)})
		}
	}
	return rawjson.HashObject(fields)
}

func digestBlocks(blocks []rawjson.Object, levels int) rawjson.Sum {
	blocks = slices.DeleteFunc(blocks, IsCachePoint)
	if len(blocks) == 1 && isBareText(blocks[0]) {
		return hash(blocks[0].Get("text"))
	}
	sums := make([]rawjson.Sum, len(blocks))
	for i, block := range blocks {
		sums[i] = digestObject(block, levels)
	}
	return rawjson.HashArray(sums)
}

// isBareText reports whether block says no more than a string would.
func isBareText(block rawjson.Object) bool {
	for _, m := range block.Members {
		empty := rawjson.IsNull(m.Value) || m.Value[0] == '[' && rawjson.AsArray(m.Value) == nil
		if m.Key != "type" && m.Key != "text" && !isCacheMark(m.Key) && !empty {
			return false
		}
	}
	return IsText(block) && rawjson.IsString(block.Get("text"))
}

var cacheMarks = []string{"cache_control", "prompt_cache_breakpoint"}

func isCacheMark(key string) bool { return slices.Contains(cacheMarks, key) }

// IsCachePoint reports whether block is a cache mark that stands by itself.
func IsCachePoint(block rawjson.Object) bool {
	return len(block.Members) == 1 && block.Has("cachePoint")
}

func hash(value []byte) rawjson.Sum {
	sum, _ := rawjson.Hash(value) // checked with its message
	return sum
}

// MayHoldMark is false of a message that certainly has no cache mark. It looks for
// the key's end, since a search is fast when its first byte is rare.
func MayHoldMark(holder []byte) bool {
	return bytes.Contains(holder, []byte(`_control"`)) || bytes.Contains(holder, []byte(`Point"`))
}
