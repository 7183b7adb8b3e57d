package converse

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Claims reports whether only this format could hold message.
func (Codec) Claims(message rawjson.Object) bool {
	return slices.ContainsFunc(codec.Blocks(message.Get("content")), func(block rawjson.Object) bool {
		return len(block.Members) == 1 &&
			slices.ContainsFunc([]string{"toolUse", "toolResult", "reasoningContent", "cachePoint", "image", "document"}, block.Has)
	})
}

// Suggests looks for its settings, and for text without a type.
func (Codec) Suggests(body rawjson.Object, plain []rawjson.Object) bool {
	blocks := codec.Blocks(plain[0].Get("content"))
	return slices.ContainsFunc([]string{"inferenceConfig", "toolConfig", "modelId"}, body.Has) ||
		len(blocks) > 0 && len(blocks[0].Members) == 1 && blocks[0].Has("text")
}

// Decode gives one part for each block but the cache marks, which move from one request to the next.
func (Codec) Decode(message rawjson.Object) (transcript.Role, []codec.Part) {
	role := codec.Role(message.Text("role"))
	var parts []codec.Part
	for _, block := range codec.Blocks(message.Get("content")) {
		event := decodeBlock(block)
		if role == transcript.Assistant && event.Kind == transcript.Result { // of the provider's own tool
			event.Kind, event.CallID, event.Outcome = transcript.Other, "", transcript.Outcome{}
		}
		if !codec.IsCachePoint(block) {
			parts = append(parts, codec.Part{Event: event, Native: block})
		}
	}
	if parts == nil {
		parts = []codec.Part{{Event: transcript.Event{Kind: transcript.Message, Text: message.Text("content")}}}
	}
	return role, parts
}

func decodeBlock(block rawjson.Object) transcript.Event {
	if len(block.Members) != 1 {
		return codec.Block(block)
	}
	value := block.Members[0].Value
	inner := rawjson.AsObject(value)
	switch block.Members[0].Key {
	case "text", "json":
		return transcript.Event{Kind: transcript.Message, Text: codec.TextOrJSON(value)}
	case "image":
		return transcript.Event{Kind: transcript.Message, Images: 1, OpaqueTokens: codec.MediaTokens(transcript.Media{})}
	case "document", "video", "audio":
		return decodeDocument(inner)
	case "citationsContent", "searchResult":
		return whole(transcript.Message, inner.Get("content"))
	case "guardContent":
		if inner.Has("text") {
			return transcript.Event{Kind: transcript.Message, Text: rawjson.AsObject(inner.Get("text")).Text("text")}
		}
		return decodeBlock(inner)
	case "reasoningContent":
		return transcript.Event{
			Kind: transcript.Thinking, Text: rawjson.AsObject(inner.Get("reasoningText")).Text("text"),
			OpaqueTokens: codec.SealedTokens(inner.Get("redactedContent")),
		}
	case "toolUse":
		if isCall(block.Raw) {
			return transcript.Event{Kind: transcript.Call, Text: codec.Unindented(inner.Get("input")), Tool: inner.Text("name"), CallID: inner.Text("toolUseId")}
		}
	case "toolResult":
		event := whole(transcript.Result, inner.Get("content"))
		event.CallID = inner.Text("toolUseId")
		switch inner.Text("status") {
		case "error":
			event.Outcome.Status = transcript.Failed
		case "success":
			event.Outcome.Status = transcript.OK
		}
		return event
	}
	return codec.Other(block)
}

func decodeDocument(document rawjson.Object) transcript.Event {
	switch source := rawjson.AsObject(document.Get("source")); {
	case source.Has("text"):
		return transcript.Event{Kind: transcript.Message, Text: source.Text("text")}
	case source.Has("content"):
		return whole(transcript.Message, source.Get("content"))
	}
	return codec.Document(rawjson.Object{}.Set("document", document.Raw))
}

// whole reads a list of blocks as one event, with its texts joined by "\n".
func whole(kind transcript.Kind, content []byte) transcript.Event {
	event := transcript.Event{Kind: kind}
	var texts []string
	for _, block := range slices.DeleteFunc(codec.Blocks(content), codec.IsCachePoint) {
		e := decodeBlock(block)
		if e.Text != "" {
			texts = append(texts, e.Text)
		}
		event.Images += e.Images
		event.Documents += e.Documents
		event.OpaqueTokens += e.OpaqueTokens
	}
	event.Text = strings.Join(texts, "\n")
	return event
}

// isCall is false for the use of a tool that the provider runs itself.
func isCall(block []byte) bool {
	use := codec.Peek(block, "toolUse")
	return use != nil && string(codec.Peek(use, "type")) != `"server_tool_use"`
}

func isBlankText(block []byte) bool {
	text := codec.Peek(block, "text")
	return text != nil && codec.Blank(rawjson.Unquote(text))
}
