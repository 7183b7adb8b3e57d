package converse

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Many models refuse a request that ends on the assistant.
const endNotice = "[the transcript ends here]"

// ValidID takes the ids that Anthropic does.
func (Codec) ValidID(id string) bool { return anthropic.Format.ValidID(id) }

// Sound wants the user first and last, roles that alternate, and blocks that say something.
func (Codec) Sound(_ rawjson.Object, messages []codec.Message) bool {
	for i, m := range messages {
		if m.Raw.Text("role") != []string{"user", "assistant"}[i%2] || len(m.Raw.Members) != 2 {
			return false
		}
		if slices.ContainsFunc(m.Parts, func(part codec.Part) bool { return len(part.Native.Members) != 1 || isBlankText(part.Native.Raw) }) {
			return false
		}
	}
	return len(messages)%2 == 1
}

// Build moves the leading system text to the frame and merges neighbours of one
// role. It leaves thinking out and turns it off: the body does not say which model signed it.
func (Codec) Build(frame rawjson.Object, messages []codec.Message) rawjson.Object {
	system := rawjson.AsArray(frame.Get("system"))
	for ; messages[0].Role == transcript.System; messages = messages[1:] {
		for _, part := range messages[0].Parts {
			system = append(system, textBlock(codec.Plain(part.Event)))
		}
	}
	if len(system) > 0 {
		frame = frame.Set("system", rawjson.Array(system...))
	}
	if fields := rawjson.AsObject(frame.Get(modelFields)); fields.Has("thinking") {
		frame = frame.Set(modelFields, fields.Delete("thinking").Raw)
	}
	var list, blocks [][]byte
	role := transcript.User
	for _, m := range messages {
		next := transcript.User
		if m.Role == transcript.Assistant {
			next = m.Role
		}
		for _, part := range m.Parts {
			block := buildBlock(part)
			if block == nil {
				continue
			}
			if next != role {
				list, blocks, role = append(list, message(role, blocks...)), nil, next
			}
			blocks = append(blocks, block)
		}
	}
	list = append(list, message(role, blocks...))
	if role == transcript.Assistant {
		list = append(list, message(transcript.User, textBlock(endNotice)))
	}
	return frame.Set("messages", rawjson.Array(list...))
}

// buildBlock gives nil for a part that says nothing.
func buildBlock(part codec.Part) []byte {
	text, hasMedia := codec.Plain(part.Event), part.Images+part.Documents > 0 && len(part.Native.Members) == 1
	switch {
	case part.Kind == transcript.Call:
		return one("toolUse", rawjson.Object{}.SetText("toolUseId", part.CallID).SetText("name", part.Tool).Set("input", codec.Arguments(part.Text)).Raw)
	case part.Kind == transcript.Result && hasMedia:
		return one("toolResult", rawjson.AsObject(part.Native.Get("toolResult")).SetText("toolUseId", part.CallID).Raw)
	case part.Kind == transcript.Result:
		failed := part.Outcome.Status == transcript.Failed || part.Outcome.Status == transcript.Denied
		return resultBlock(part.CallID, textBlock(codec.Result{Text: text, Failed: failed}.Flagged()))
	case part.Kind == transcript.Thinking || codec.Blank(text):
		return nil
	case part.Kind == transcript.Message && hasMedia:
		return part.Native.Raw
	}
	return textBlock(text)
}

// Complete defines the tools that the history calls, if the body defines none:
// the provider takes no call without a configuration of tools.
func (c Codec) Complete(body rawjson.Object) rawjson.Object {
	if body.Has("toolConfig") {
		return body
	}
	var called []codec.Tool
	for _, m := range codec.Blocks(c.List(body)) {
		_, parts := c.Decode(m)
		for _, part := range parts {
			if part.Kind == transcript.Call {
				called = append(called, codec.Tool{Name: part.Tool, Description: "A tool that was used earlier.", Schema: []byte(`{"type":"object"}`)})
			}
		}
	}
	r := codec.Request{Object: body}
	c.AddTools(&r, called)
	return r.Object
}
