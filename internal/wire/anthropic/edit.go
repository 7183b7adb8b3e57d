package anthropic

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Edit swaps and drops blocks, and gives nil if none is left.
func (Codec) Edit(message codec.Message, item transcript.Item) []byte {
	return codec.EditBlocks(message, item, func(part codec.Part, text string) rawjson.Object {
		switch part.Kind {
		case transcript.Result:
			return codec.SwapContent(part.Native, "content", "text", text)
		case transcript.Call:
			return part.Native.Set("input", codec.Arguments(text))
		}
		return codec.SwapBlock("text", text, part.Native)
	})
}
