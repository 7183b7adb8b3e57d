package codec

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// Typed starts a block or item.
func Typed(kind string) rawjson.Object { return rawjson.Object{}.SetText("type", kind) }

// Blank reports whether text is nothing but white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// IsNameChar reports whether r may appear in a tool's name.
func IsNameChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// Default sets key unless body has it.
func Default(body rawjson.Object, key string, value []byte) rawjson.Object {
	if body.Has(key) {
		return body
	}
	return body.Set(key, value)
}

// Arguments gives a call's input as a JSON object, wrapping anything else.
func Arguments(text string) []byte {
	if Blank(text) {
		return []byte("{}")
	}
	input := rawjson.ValidUnicode([]byte(text))
	if _, err := rawjson.ParseObject(input); err == nil {
		return input
	}
	return rawjson.Object{}.SetText("input", text).Raw
}

// Plain gives an event as text alone, with a note for what text cannot hold.
func Plain(event transcript.Event) string {
	var note string
	switch {
	case event.Images == 1:
		note = "[image omitted]"
	case event.Images > 1:
		note = fmt.Sprintf("[%d images omitted]", event.Images)
	case event.OpaqueTokens > 0 && (event.Kind == transcript.Message || event.Kind == transcript.Result):
		note = "[content that is not text omitted]"
	default:
		return event.Text
	}
	if event.Text == "" {
		return note
	}
	return event.Text + "\n" + note
}

// Content gives a part as a content block: its native one where text cannot
// stand for it, and nil where it says nothing.
func Content(part Part, textType string) []byte {
	opaque := part.Kind == transcript.Other || part.OpaqueTokens > 0
	if opaque && !part.Alone && part.Native.Has("type") && !Damaged(part.Native) {
		return Reuse(part.Native)
	}
	if text := Plain(part.Event); !Blank(text) {
		return Typed(textType).SetText("text", text).Raw
	}
	return nil
}

// Reuse makes a native block or item fit for a new request, in which its cache
// mark would be out of place.
func Reuse(native rawjson.Object) []byte {
	for _, key := range cacheMarks {
		native = native.Delete(key)
	}
	return rawjson.ValidUnicode(native.Raw)
}

// Output gives the content of a result, which its native form has under key. It
// is a string unless there are native blocks to keep.
func Output(result Part, key, textType string) []byte {
	var blocks [][]byte
	if result.OpaqueTokens > 0 {
		for _, block := range Blocks(result.Native.Get(key)) {
			part := Part{Event: Block(block), Native: block}
			if block.Text("type") == "tool_reference" { // valid only beside the tool's definition
				part = Part{Event: transcript.Event{Text: "[tool loaded: " + block.Text("tool_name") + "]"}}
			}
			if content := Content(part, textType); content != nil {
				blocks = append(blocks, content)
			}
		}
	}
	if len(blocks) == 0 {
		return rawjson.Quote(Plain(result.Event))
	}
	return rawjson.Array(blocks...)
}

// Damaged reports whether block is an image or document whose data is missing
// or is not base64, as happens when a transcript is scrubbed.
func Damaged(block rawjson.Object) bool {
	if source := rawjson.AsObject(block.Get("source")); source.Has("type") {
		return source.Text("type") == "base64" && !isBase64(source.Text("data"))
	}
	if !IsImage(block) || block.Has("file_id") {
		return false
	}
	url := cmp.Or(block.Text("image_url"), rawjson.AsObject(block.Get("image_url")).Text("url"))
	if strings.HasPrefix(url, "http") {
		return false
	}
	_, data, _ := strings.Cut(url, ";base64,")
	return !isBase64(data)
}

func isBase64(data string) bool {
	// The usual placeholder happens to be in the alphabet.
	if data == "" || strings.Contains(data, "REDACTED") {
		return false
	}
	_, err := base64.StdEncoding.DecodeString(data)
	return err == nil
}

// SoundContent reports whether content is a string, or a list of typed blocks
// with no damaged image.
func SoundContent(content []byte) bool {
	blocks := Blocks(content)
	for _, block := range blocks {
		if !block.Has("type") || Damaged(block) {
			return false
		}
	}
	return len(blocks) > 0 || rawjson.IsString(content)
}

// Spoken gives the text of the events that are neither calls nor thinking, or
// the notice of a purge if they have none.
func Spoken(events ...transcript.Event) string {
	var texts []string
	for _, ev := range events {
		if text := Plain(ev); ev.Kind != transcript.Call && ev.Kind != transcript.Thinking && !Blank(text) {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return transcript.PurgedText
	}
	return strings.Join(texts, "\n")
}

// From starts a message.
func From(role transcript.Role) rawjson.Object { return rawjson.Object{}.SetText("role", string(role)) }

// Erased yields each entry of view whose own bytes were erased, with its index.
func Erased(view transcript.View) iter.Seq2[int, *transcript.Entry] {
	return func(yield func(int, *transcript.Entry) bool) {
		for i, it := range view {
			if it.Entry != nil && it.Entry.Wire == nil && !yield(i, it.Entry) {
				return
			}
		}
	}
}
