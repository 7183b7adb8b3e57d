// Package responses reads and writes the OpenAI Responses format.
package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Codec is the Responses format.
type Codec struct{ codec.Common }

// inputKeys says where each type of call that a client runs keeps its input.
var inputKeys = map[string]string{
	"function_call":    "arguments",
	"custom_tool_call": "input",
	"local_shell_call": "action",
	"shell_call":       "action",
	"apply_patch_call": "operation",
}

// Claims reports whether only this format could hold item.
func (Codec) Claims(item rawjson.Object) bool {
	switch kind := item.Text("type"); kind {
	case "reasoning", "additional_tools", "item_reference":
		return true
	case "compaction":
		return item.Has("encrypted_content")
	case "", "message":
		for _, block := range codec.Blocks(item.Get("content")) {
			switch block.Text("type") {
			case "input_text", "output_text", "input_image", "input_file":
				return true
			}
		}
		// An Anthropic reply has this type too, but never a string for content.
		return kind != "" && item.Has("role") && rawjson.IsString(item.Get("content"))
	default:
		call := strings.TrimSuffix(kind, "_output")
		return inputKeys[call] != "" || slices.Contains(hostedCalls, call)
	}
}

// Decode gives one part for an item, or one for each part of a user message.
func (Codec) Decode(item rawjson.Object) (transcript.Role, []codec.Part) {
	role := itemRole(item)
	var event transcript.Event
	switch kind := item.Text("type"); {
	case isMessage(item) && role == transcript.User:
		return role, codec.Parts(item.Get("content"), codec.Block)
	case isMessage(item):
		event = codec.Whole(transcript.Message, item.Get("content"))
	case kind == "reasoning":
		event = codec.Whole(transcript.Thinking, item.Get("summary"))
		if full := codec.Whole(transcript.Thinking, item.Get("content")).Text; full != "" {
			event.Text = strings.TrimPrefix(event.Text+"\n"+full, "\n")
		}
		event.OpaqueTokens += codec.SealedTokens(item.Get("encrypted_content"))
	case inputKeys[kind] != "":
		event = transcript.Event{
			Kind: transcript.Call, Text: codec.TextOrJSON(item.Get(inputKeys[kind])),
			Tool: cmp.Or(item.Text("name"), strings.TrimSuffix(kind, "_call")), CallID: item.Text("call_id"),
		}
	case inputKeys[strings.TrimSuffix(kind, "_output")] != "":
		event = decodeResult(item)
		event.CallID = item.Text("call_id")
	default:
		event = other(item)
	}
	return role, []codec.Part{{Event: event, Native: item, Alone: true}}
}

func isMessage(item rawjson.Object) bool {
	kind := item.Text("type")
	return kind == "message" || kind == "" && item.Has("role")
}

func itemRole(item rawjson.Object) transcript.Role {
	switch kind := item.Text("type"); {
	case kind == "additional_tools" || kind == "configuration_update":
		return transcript.System
	case item.Has("role"):
		return codec.Role(item.Text("role"))
	case strings.HasSuffix(kind, "_output") || kind == "mcp_approval_response":
		return transcript.Tool
	case strings.HasPrefix(kind, "compaction") || kind == "agent_message" || kind == "message":
		return transcript.User
	}
	// An unknown item is most likely the model's, and so stays with its reply.
	return transcript.Assistant
}
