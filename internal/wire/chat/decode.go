// Package chat reads and writes the OpenAI Chat Completions format.
package chat

import (
	"cmp"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Codec is the Chat Completions format.
type Codec struct{ codec.Common }

// Claims reports whether only this format could hold message.
func (Codec) Claims(message rawjson.Object) bool {
	if codec.Role(message.Text("role")) == transcript.Tool ||
		message.Has("tool_calls") || message.Has("function_call") || message.Has("reasoning_content") {
		return true
	}
	for _, block := range codec.Blocks(message.Get("content")) {
		if kind := block.Text("type"); kind == "image_url" || kind == "file" {
			return true
		}
	}
	return false
}

// Suggests looks for an opening system message, or a tool in this format's shape.
func (Codec) Suggests(body rawjson.Object, plain []rawjson.Object) bool {
	return codec.Role(plain[0].Text("role")) == transcript.System || codec.AnyHas(body.Get("tools"), "function")
}

// Decode gives one part for each part of a user message. An assistant message
// has its reasoning, its content and each of its calls, where present.
func (Codec) Decode(message rawjson.Object) (transcript.Role, []codec.Part) {
	role, content := codec.Role(message.Text("role")), message.Get("content")
	switch role {
	case transcript.User:
		return role, codec.Parts(content, codec.Block)
	case transcript.Assistant:
		return role, decodeReply(message)
	case transcript.Tool:
		event := codec.Whole(transcript.Result, content)
		event.CallID = message.Text("tool_call_id")
		if ids := rawjson.AsArray(message.Get("tool_call_ids")); event.CallID == "" && len(ids) > 0 {
			event.CallID = rawjson.Unquote(ids[0]) // as SWE-agent saves it
		}
		return role, []codec.Part{{Event: event, Native: message}}
	}
	return role, []codec.Part{{Event: codec.Whole(transcript.Message, content)}}
}

func decodeReply(message rawjson.Object) []codec.Part {
	var parts []codec.Part
	reasoning := cmp.Or(message.Text("reasoning_content"), message.Text("reasoning"))
	if reasoning != "" {
		parts = append(parts, codec.Part{Event: transcript.Event{Kind: transcript.Thinking, Text: reasoning}, Native: message})
	}
	calls := codec.Blocks(message.Get("tool_calls"))
	if len(calls) == 0 && message.Has("function_call") {
		calls = append(calls, rawjson.Object{}.Set("function", message.Get("function_call")))
	}
	content := codec.Whole(transcript.Message, message.Get("content"))
	content.Text = cmp.Or(content.Text, message.Text("refusal"))
	if content.Text != "" || content.OpaqueTokens > 0 || len(parts)+len(calls) == 0 {
		parts = append(parts, codec.Part{Event: content})
	}
	for _, call := range calls {
		toolKey, inputKey := callKeys(call)
		tool := rawjson.AsObject(call.Get(toolKey))
		parts = append(parts, codec.Part{Native: call, Event: transcript.Event{
			Kind: transcript.Call, Text: codec.TextOrJSON(tool.Get(inputKey)),
			Tool: tool.Text("name"), CallID: call.Text("id"),
		}})
	}
	return parts
}

// callKeys says where a call keeps its tool, and where that keeps its input.
func callKeys(call rawjson.Object) (tool, input string) {
	if call.Has("custom") {
		return "custom", "input"
	}
	return "function", "arguments"
}
