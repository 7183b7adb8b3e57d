// Package anthropic reads and writes the Anthropic Messages format.
package anthropic

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Codec is the Messages format.
type Codec struct{ codec.Common }

// Claims reports whether only this format could hold message.
func (Codec) Claims(message rawjson.Object) bool {
	for _, block := range codec.Blocks(message.Get("content")) {
		switch block.Text("type") {
		case "tool_use", "tool_result", "redacted_thinking", "server_tool_use", "mcp_tool_use",
			"web_search_tool_result", "compaction", "document", "search_result":
			return true
		case "image":
			return block.Has("source")
		case "thinking":
			return block.Has("signature")
		}
	}
	return false
}

// Suggests looks for settings, tools and members of blocks that are usual only here.
func (Codec) Suggests(body rawjson.Object, plain []rawjson.Object) bool {
	return body.Has("system") || body.Has("anthropic_version") || body.Has("stop_sequences") ||
		body.Has("max_tokens") && strings.HasPrefix(body.Text("model"), "claude") ||
		codec.AnyHas(body.Get("tools"), "input_schema") ||
		slices.ContainsFunc(plain, func(m rawjson.Object) bool { return codec.AnyHas(m.Get("content"), "cache_control", "thinking") })
}

// Decode gives one part for each block.
func (Codec) Decode(message rawjson.Object) (transcript.Role, []codec.Part) {
	return codec.Role(message.Text("role")), codec.Parts(message.Get("content"), decodeBlock)
}

func decodeBlock(block rawjson.Object) transcript.Event {
	switch block.Text("type") {
	case "thinking":
		return transcript.Event{Kind: transcript.Thinking, Text: block.Text("thinking")}
	case "redacted_thinking":
		return transcript.Event{Kind: transcript.Thinking, OpaqueTokens: codec.SealedTokens(block.Get("data"))}
	case "tool_use":
		return transcript.Event{
			Kind: transcript.Call, Text: codec.Unindented(block.Get("input")),
			Tool: block.Text("name"), CallID: block.Text("id"),
		}
	case "tool_result":
		event := codec.Whole(transcript.Result, block.Get("content"))
		event.CallID = block.Text("tool_use_id")
		switch string(block.Get("is_error")) {
		case "true":
			event.Outcome.Status = transcript.Failed
		case "false":
			event.Outcome.Status = transcript.OK
		}
		return event
	}
	event := codec.Block(block)
	event.CallID, _ = serverToolID(codec.Part{Event: event, Native: block})
	return event
}
