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

// Restate writes a message for each erased entry.
func (Codec) Restate(view transcript.View) {
	for _, e := range codec.Erased(view) {
		e.Wire = restate(e)
	}
}

func restate(e *transcript.Entry) []byte {
	var blocks [][]byte
	for _, ev := range e.Events {
		block := codec.Typed("text").SetText("text", codec.Spoken(ev))
		switch ev.Kind {
		case transcript.Thinking:
			block = codec.Typed("thinking")
		case transcript.Call:
			block = codec.Typed("tool_use").SetText("id", ev.CallID).SetText("name", ev.Tool).Set("input", codec.Arguments(ev.Text))
		case transcript.Result:
			block = codec.Typed("tool_result").SetText("tool_use_id", ev.CallID).SetText("content", codec.Plain(ev))
			if s := ev.Outcome.Status; s == transcript.Failed || s == transcript.Denied {
				block = block.Set("is_error", []byte("true"))
			}
		}
		blocks = append(blocks, block.Raw)
	}
	role := e.Role
	if role == transcript.Tool {
		role = transcript.User
	}
	return codec.From(role).Set("content", rawjson.Array(blocks...)).Raw
}
