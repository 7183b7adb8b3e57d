package responses

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Edit swaps an item's content, and gives nil for reasoning that is dropped.
func (Codec) Edit(message codec.Message, item transcript.Item) []byte {
	part, raw := message.Parts[0], message.Raw
	if !part.Alone {
		return codec.EditBlocks(message, item, func(part codec.Part, text string) rawjson.Object {
			return codec.SwapBlock("input_text", text, part.Native)
		})
	}
	text, swapped := codec.Swapped(item, 0)
	switch {
	case part.Kind == transcript.Thinking && item.DropThinking:
		return nil
	case !swapped:
		return raw.Raw
	case part.Kind == transcript.Call:
		key := inputKeys[raw.Text("type")]
		if rawjson.IsString(raw.Get(key)) {
			return raw.SetText(key, text).Raw
		}
		return raw.Set(key, codec.Arguments(text)).Raw
	case part.Kind == transcript.Result:
		return swapResult(raw, text).Raw
	case raw.Has("content"):
		return codec.SwapContent(raw, "content", textType(message.Role), text).Raw
	case rawjson.IsString(raw.Get("output")):
		return raw.SetText("output", text).Raw
	}
	return newMessage(message.Role, codec.SwapBlock(textType(message.Role), text).Raw).Raw
}

// Untier follows a view and takes the ids off the items whose reasoning was
// dropped, since the provider refuses such an id without its reasoning.
type Untier struct {
	dropped bool // the latest reasoning was dropped
	within  bool // and nothing but the model's items has followed it
}

// Next takes each item of the view in turn with its edited bytes, and gives the bytes to send.
func (u *Untier) Next(item transcript.Item, edited []byte) []byte {
	switch {
	case item.Entry == nil || item.Entry.Role != transcript.Assistant:
		u.within = false
	case edited == nil || len(item.Entry.Events) > 0 && item.Entry.Events[0].Kind == transcript.Thinking:
		u.dropped, u.within = edited == nil, edited == nil
	case u.within || u.dropped && item.DropThinking:
		if object := rawjson.AsObject(edited); object.Text("type") != "item_reference" {
			return object.Delete("id").Raw
		}
	}
	return edited
}
