package responses

import (
	"strings"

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

// Mend takes the ids off the items whose reasoning was dropped, since the
// provider refuses such an id without its reasoning.
func (Codec) Mend(view transcript.View, items [][]byte, _ *codec.Request) {
	dropped := false // the latest reasoning was dropped
	within := false  // and nothing but the model's items has followed it
	for i, it := range view {
		switch {
		case !fromModel(it, items[i]):
			within = false
		case items[i] == nil || len(it.Entry.Events) > 0 && it.Entry.Events[0].Kind == transcript.Thinking:
			dropped, within = items[i] == nil, items[i] == nil
		case within || dropped && it.DropThinking:
			if object := rawjson.AsObject(items[i]); object.Text("type") != "item_reference" {
				items[i] = object.Delete("id").Raw
			}
		}
	}
}

// fromModel reports whether a response held the item. In the client's own request
// the entries are empty, so an item that may lose its id has to be read.
func fromModel(it transcript.Item, item []byte) bool {
	if it.Entry != nil && len(it.Entry.Events) == 0 && it.DropThinking {
		return item == nil || itemRole(rawjson.AsObject(item)) == transcript.Assistant
	}
	return it.Entry != nil && it.Entry.Role == transcript.Assistant
}

// Restate writes an item for each erased entry. It drops the reasoning before
// one, which is tied to the id that the item had.
func (Codec) Restate(view transcript.View) {
	custom := map[string]bool{} // the other half of a pair tells its type
	for _, it := range view {
		if it.Entry != nil && strings.HasPrefix(rawjson.AsObject(it.Entry.Wire).Text("type"), "custom_tool_call") {
			custom[it.Entry.Events[0].CallID] = true
		}
	}
	for i, e := range codec.Erased(view) {
		e.Wire = restate(e, custom)
		for j := i; j > 0 && view[j].Entry.Continues(view[j-1].Entry, true); j-- {
			view[j-1].DropThinking = true
		}
	}
}

func restate(e *transcript.Entry, custom map[string]bool) []byte {
	ev := e.Events[0]
	kind, key, input := "function_call", "arguments", string(codec.Arguments(ev.Text))
	if custom[ev.CallID] {
		kind, key, input = "custom_tool_call", "input", ev.Text
	}
	switch ev.Kind {
	case transcript.Thinking:
		return codec.Typed("reasoning").Raw
	case transcript.Call:
		return codec.Typed(kind).SetText("call_id", ev.CallID).SetText("name", ev.Tool).SetText(key, input).Raw
	case transcript.Result:
		return codec.Typed(kind+"_output").SetText("call_id", ev.CallID).SetText("output", codec.Plain(ev)).Raw
	}
	return codec.From(e.Role).SetText("content", codec.Spoken(e.Events...)).Raw
}
