package codec

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// EditBlocks applies item to a message whose parts are its content blocks. It
// gives nil if no block is left.
func EditBlocks(message Message, item transcript.Item, swap func(part Part, text string) rawjson.Object) []byte {
	var blocks [][]byte
	changed := false
	for i, part := range message.Parts {
		text, swapped := Swapped(item, i)
		switch {
		case item.DropThinking && part.Kind == transcript.Thinking:
			changed = true
		case swapped && part.Native.Raw == nil:
			return message.Raw.SetText("content", text).Raw
		case swapped:
			changed = true
			blocks = append(blocks, swap(part, text).Raw)
		default:
			blocks = append(blocks, part.Native.Raw)
		}
	}
	switch {
	case !changed:
		return message.Raw.Raw
	case len(blocks) == 0:
		return nil
	}
	return message.Raw.Set("content", rawjson.Array(blocks...)).Raw
}

// Swapped gives the text that item puts in place of event i, if any.
func Swapped(item transcript.Item, i int) (string, bool) {
	for _, swap := range item.Swaps {
		if swap.Event == i {
			return swap.Text, true
		}
	}
	return "", false
}

// SwapBlock gives one text block in place of blocks. It keeps the other fields
// of the first text block, and the last cache mark.
func SwapBlock(textType, text string, blocks ...rawjson.Object) rawjson.Object {
	swapped := Typed(textType)
	for _, block := range blocks {
		if IsText(block) {
			swapped = block
			break
		}
	}
	swapped = swapped.SetText("text", text)
	for _, block := range blocks {
		for _, key := range cacheMarks {
			if block.Has(key) {
				swapped = swapped.Set(key, block.Get(key))
			}
		}
	}
	return swapped
}

// SwapContent puts text in place of all the content under key. A list stays a
// list, since its blocks may carry a cache mark.
func SwapContent(holder rawjson.Object, key, textType, text string) rawjson.Object {
	blocks := Blocks(holder.Get(key))
	if len(blocks) == 0 || Blank(text) {
		return holder.SetText(key, text)
	}
	return holder.Set(key, rawjson.Array(SwapBlock(textType, text, blocks...).Raw))
}
