// Package codec says what a wire format is, in [Format], and holds what the
// formats share: the usual answers, and the handling of content blocks and streams.
package codec

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

// Estimates for content that cannot be counted as text.
const (
	imageTokens         = 1600
	sealedBytesPerToken = 5 // of base64 ciphertext
)

// Part is an event with the bytes that hold it in its message.
type Part struct {
	transcript.Event

	// Native is the block, call or item, in the format that is being read or
	// written. It is empty where a plain string held the event, and for an event
	// from another format.
	Native rawjson.Object
	// Alone says that Native is a whole item of the list, and not a block of one.
	Alone bool
}

// Message is a role and what it says. Raw is set where it was read and not built.
type Message struct {
	Role  transcript.Role
	Parts []Part
	Raw   rawjson.Object
}

// Role maps a message's role. One that we don't know speaks as the user.
func Role(name string) transcript.Role {
	switch name {
	case "assistant":
		return transcript.Assistant
	case "system", "developer":
		return transcript.System
	case "tool", "function":
		return transcript.Tool
	}
	return transcript.User
}

// IsText reports whether block is text in any of the formats.
func IsText(block rawjson.Object) bool {
	switch block.Text("type") {
	case "text", "input_text", "output_text", "summary_text", "reasoning_text":
		return true
	}
	return false
}

// IsImage reports whether block is an image in any of the formats.
func IsImage(block rawjson.Object) bool {
	kind := block.Text("type")
	return kind == "image" || kind == "image_url" || kind == "input_image"
}

// Blocks splits a list of content blocks.
func Blocks(content []byte) []rawjson.Object {
	elements := rawjson.AsArray(content)
	blocks := make([]rawjson.Object, len(elements))
	for i, element := range elements {
		blocks[i] = rawjson.AsObject(element)
	}
	return blocks
}

// Parts reads content as one part for each block, and always gives at least one.
func Parts(content []byte, read func(block rawjson.Object) transcript.Event) []Part {
	var parts []Part
	for _, block := range Blocks(content) {
		parts = append(parts, Part{Event: read(block), Native: block})
	}
	if len(parts) == 0 {
		return []Part{{Event: Whole(transcript.Message, content)}}
	}
	return parts
}

// Whole reads content as one event, with its texts joined by "\n".
func Whole(kind transcript.Kind, content []byte) transcript.Event {
	event := transcript.Event{Kind: kind}
	if len(content) == 0 || content[0] != '[' {
		event.Text = TextOrJSON(content)
		return event
	}
	var texts []string
	for _, block := range Blocks(content) {
		e := Block(block)
		if e.Text != "" || IsText(block) {
			texts = append(texts, e.Text)
		}
		event.Images += e.Images
		event.Documents += e.Documents
		event.OpaqueTokens += e.OpaqueTokens
	}
	event.Text = strings.Join(texts, "\n")
	return event
}

// TextOrJSON gives the text of a string, nothing for null, and any other value
// as JSON.
func TextOrJSON(value []byte) string {
	if rawjson.IsString(value) || rawjson.IsNull(value) {
		return rawjson.Unquote(value)
	}
	return Unindented(value)
}

// Unindented gives a value as it is written, unless it spans lines: a model
// never sees the layout of a body that was saved with indentation.
func Unindented(value []byte) string {
	var flat bytes.Buffer
	if (bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0) && json.Compact(&flat, value) == nil {
		return flat.String()
	}
	return string(value)
}

// Block reads a content block that is not a call, a result or thinking.
func Block(block rawjson.Object) transcript.Event {
	event := transcript.Event{Kind: transcript.Message}
	switch kind := block.Text("type"); {
	case IsText(block):
		event.Text = block.Text("text")
	case IsImage(block):
		event.Images, event.OpaqueTokens = 1, imageTokens
	case kind == "refusal":
		event.Text = block.Text("refusal")
	case kind == "document" || kind == "file" || kind == "input_file" || kind == "input_audio":
		switch source := rawjson.AsObject(block.Get("source")); source.Text("type") {
		case "text":
			event.Text = source.Text("data")
		case "content":
			return Whole(transcript.Message, source.Get("content"))
		default:
			return Document(block)
		}
	case kind == "search_result": // all of it is text, so recall can return it
		event.Kind, event.Text = transcript.Other, block.Text("title")+"\n"+block.Text("source")+"\n"+Whole(transcript.Other, block.Get("content")).Text
	case block.Members == nil:
		event.Text = TextOrJSON(block.Raw)
	default:
		return Other(block)
	}
	return event
}

// Other reads a shape that we don't know, or a provider's own tool.
func Other(block rawjson.Object) transcript.Event {
	event := transcript.Event{Kind: transcript.Other}
	var texts []string
	for _, m := range block.Members {
		switch found := readable(m); {
		case len(found) > 0:
			texts = append(texts, found...)
		case m.Key == "encrypted_content":
			event.OpaqueTokens += SealedTokens(m.Value)
		case m.Key == "result" && block.Text("type") == "image_generation_call":
			event.Images, event.OpaqueTokens = 1, event.OpaqueTokens+imageTokens
		case !isCacheMark(m.Key):
			event.OpaqueTokens += tokens.Estimate(string(m.Value))
		}
	}
	event.Text = strings.Join(texts, "\n")
	return event
}

// readable gives the texts of a member that holds nothing but text.
func readable(m rawjson.Member) []string {
	switch m.Key {
	case "text", "content", "summary", "output":
	default:
		return nil
	}
	if rawjson.IsString(m.Value) {
		return []string{rawjson.Unquote(m.Value)}
	}
	var texts []string
	for _, block := range Blocks(m.Value) {
		if !IsText(block) {
			return nil
		}
		texts = append(texts, block.Text("text"))
	}
	return texts
}

// SealedTokens estimates the cost of encrypted content.
func SealedTokens(value []byte) int { return len(value) / sealedBytesPerToken }

// AnyHas reports whether an object in list has one of keys.
func AnyHas(list []byte, keys ...string) bool {
	return slices.ContainsFunc(Blocks(list), func(o rawjson.Object) bool { return slices.ContainsFunc(keys, o.Has) })
}
