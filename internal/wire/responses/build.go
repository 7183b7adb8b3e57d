package responses

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const defaultModel = "gpt-5.5"

// A builder writes no item ids: each would tie the request to reasoning, or to
// state on the server, that may be gone.
type builder struct {
	items  [][]byte
	custom map[string]bool // the calls that take a custom_tool_call_output
	hosted map[string]int  // how many items of kind Other carry each call id
}

// Build writes one item for each part, apart from the parts of a user message.
func (Codec) Build(frame rawjson.Object, messages []codec.Message) rawjson.Object {
	b := builder{custom: map[string]bool{}, hosted: map[string]int{}}
	for _, m := range messages {
		for _, part := range m.Parts {
			if part.Kind == transcript.Other {
				b.hosted[part.Native.Text("call_id")]++
			}
		}
	}
	for _, m := range messages {
		b.add(m)
	}
	return frame.Set("input", rawjson.Array(b.items...))
}

func (b *builder) add(m codec.Message) {
	var blocks [][]byte
	said := len(b.items) // reasoning needs an item after it
	flush := func(phase string) {
		if blocks == nil {
			return
		}
		message := newMessage(m.Role, blocks...)
		if phase != "" {
			message = message.SetText("phase", phase)
		}
		b.items, blocks = append(b.items, message.Raw), nil
		said = len(b.items)
	}
	for _, part := range m.Parts {
		if part.Kind == transcript.Thinking {
			if part.Native.Text("encrypted_content") != "" {
				reasoning := part.Native.Only("type", "summary", "encrypted_content")
				b.items = append(b.items, codec.Reuse(codec.Default(reasoning, "summary", rawjson.Array())))
			}
		} else if item := b.item(part); item != nil {
			flush("")
			b.items = append(b.items, item)
			said = len(b.items)
		} else if block := codec.Content(part, textType(m.Role)); block != nil {
			blocks = append(blocks, block)
			if m.Role == transcript.Assistant {
				flush(part.Native.Text("phase"))
			}
		}
	}
	flush("")
	b.items = b.items[:said]
}

// item gives nil for a part that belongs inside a message.
func (b *builder) item(part codec.Part) []byte {
	switch {
	case part.Kind == transcript.Call:
		return b.call(part)
	case part.Kind == transcript.Result:
		kind := "function_call_output"
		if b.custom[part.CallID] {
			kind = "custom_tool_call_output"
		}
		return codec.Typed(kind).SetText("call_id", part.CallID).Set("output", codec.Output(part, "output", "input_text")).Raw
	case part.Kind == transcript.Other && part.Alone && b.replayable(part.Native):
		return codec.Reuse(part.Native.Delete("id").Delete("internal_chat_message_metadata_passthrough"))
	}
	return nil
}

func (b *builder) call(part codec.Part) []byte {
	kind, input := "custom_tool_call", part.Text
	if part.Native.Text("type") == kind {
		b.custom[part.CallID] = true
	} else {
		kind, input = "function_call", string(codec.Arguments(input))
	}
	call := codec.Typed(kind).SetText("call_id", part.CallID).SetText("name", part.Tool).SetText(inputKeys[kind], input)
	if namespace := part.Native.Text("namespace"); namespace != "" {
		call = call.SetText("namespace", namespace)
	}
	return call.Raw
}

// replayable is false for a client's own records, and for half of a pair.
func (b *builder) replayable(item rawjson.Object) bool {
	switch item.Text("type") {
	case "", "other", "ghost_snapshot", "item_reference", "compaction_trigger":
		return false
	}
	id := item.Text("call_id")
	return id == "" || b.hosted[id] == 2
}

func newMessage(role transcript.Role, blocks ...[]byte) rawjson.Object {
	return codec.Typed("message").SetText("role", roleName(role)).Set("content", rawjson.Array(blocks...))
}

func roleName(role transcript.Role) string {
	switch role {
	case transcript.System:
		return "developer"
	case transcript.Assistant:
		return "assistant"
	}
	return "user"
}

func textType(role transcript.Role) string {
	if role == transcript.Assistant {
		return "output_text"
	}
	return "input_text"
}

// Complete adds a model.
func (Codec) Complete(body rawjson.Object) rawjson.Object {
	return codec.Default(body, "model", rawjson.Quote(defaultModel))
}
