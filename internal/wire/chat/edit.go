package chat

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// reasoningKeys are where compatible servers keep a reply's thinking.
var reasoningKeys = []string{"reasoning_content", "reasoning", "reasoning_details"}

// Edit swaps content and drops reasoning, and gives nil if nothing else was there.
func (Codec) Edit(message codec.Message, item transcript.Item) []byte {
	if message.Role == transcript.User {
		return codec.EditBlocks(message, item, func(part codec.Part, text string) rawjson.Object {
			return codec.SwapBlock("text", text, part.Native)
		})
	}
	edited := message.Raw
	for i, part := range message.Parts {
		text, swapped := codec.Swapped(item, i)
		switch {
		case !swapped || part.Kind == transcript.Thinking:
		case part.Kind == transcript.Call:
			edited = swapCall(edited, len(message.Parts)-i, text)
		default:
			edited = codec.SwapContent(edited, "content", "text", text)
		}
	}
	if item.DropThinking {
		if len(message.Parts) == 1 && message.Parts[0].Kind == transcript.Thinking {
			return nil
		}
		for _, key := range reasoningKeys {
			edited = edited.Delete(key)
		}
	}
	return edited.Raw
}

// swapCall counts from the end, since calls are the last parts of a reply.
func swapCall(message rawjson.Object, fromEnd int, text string) rawjson.Object {
	calls := rawjson.AsArray(message.Get("tool_calls"))
	if len(calls) == 0 {
		return setInput(message, "function_call", "arguments", text)
	}
	call := rawjson.AsObject(calls[len(calls)-fromEnd])
	toolKey, inputKey := callKeys(call)
	calls[len(calls)-fromEnd] = setInput(call, toolKey, inputKey, text).Raw
	return message.Set("tool_calls", rawjson.Array(calls...))
}

func setInput(holder rawjson.Object, toolKey, inputKey, text string) rawjson.Object {
	return holder.Set(toolKey, rawjson.AsObject(holder.Get(toolKey)).SetText(inputKey, text).Raw)
}

// Restate writes a message for each erased entry.
func (Codec) Restate(view transcript.View) {
	for _, e := range codec.Erased(view) {
		e.Wire = restate(e)
	}
}

func restate(e *transcript.Entry) []byte {
	message := codec.From(e.Role).SetText("content", codec.Spoken(e.Events...))
	var calls [][]byte
	for _, ev := range e.Events {
		switch ev.Kind {
		case transcript.Call:
			function := rawjson.Object{}.SetText("name", ev.Tool).SetText("arguments", string(codec.Arguments(ev.Text)))
			calls = append(calls, codec.Typed("function").SetText("id", ev.CallID).Set("function", function.Raw).Raw)
		case transcript.Result:
			message = message.SetText("tool_call_id", ev.CallID)
		}
	}
	if calls != nil {
		if !slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind == transcript.Message }) {
			message = message.Set("content", []byte("null"))
		}
		message = message.Set("tool_calls", rawjson.Array(calls...))
	}
	return message.Raw
}
