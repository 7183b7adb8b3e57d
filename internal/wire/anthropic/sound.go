package anthropic

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const (
	maxIDLen      = 64
	maxCacheMarks = 4
)

// ValidID reports whether the provider takes id for a call.
func (Codec) ValidID(id string) bool {
	return id != "" && len(id) <= maxIDLen && strings.TrimFunc(id, codec.IsNameChar) == ""
}

// Sound checks the order of roles, the blocks and the number of cache marks.
func (Codec) Sound(frame rawjson.Object, messages []codec.Message) bool {
	model := cmp.Or(frame.Text("model"), defaultModel)
	if takesSystemMessages(model) {
		messages = slices.DeleteFunc(slices.Clone(messages), onlySets)
	}
	if len(messages) == 0 || messages[0].Role != transcript.User && messages[0].Parts[0].Native.Text("type") != "compaction" {
		return false
	}
	var parts []codec.Part
	for i, m := range messages {
		if !soundRole(model, messages, i) || m.Raw.Has("id") || m.Raw.Has("usage") || m.Raw.Has("stop_reason") {
			return false
		}
		if !codec.SoundContent(m.Raw.Get("content")) || slices.ContainsFunc(m.Parts, unsound) {
			return false
		}
		parts = append(parts, m.Parts...)
	}
	return cacheMarks(parts) <= maxCacheMarks && soundServerTools(frame, messages, parts) &&
		soundEnd(model, messages[len(messages)-1])
}

// onlySets reports whether a message only changes the effort. It may stand anywhere.
func onlySets(m codec.Message) bool {
	return m.Raw.Text("role") == "system" && len(contentBlocks(m.Raw)) == 0 && m.Raw.Has("content") &&
		len(rawjson.AsObject(m.Raw.Get("output_config")).Members) > 0
}

func soundEnd(model string, m codec.Message) bool {
	last := m.Parts[len(m.Parts)-1]
	if m.Role != transcript.Assistant || last.Kind == transcript.Other { // a paused reply goes back as it came
		return true
	}
	return takesPrefill(model) && strings.TrimRightFunc(last.Text, unicode.IsSpace) == last.Text
}

func soundRole(model string, messages []codec.Message, i int) bool {
	thinks := slices.ContainsFunc(messages[i].Parts, isThinking)
	switch messages[i].Raw.Text("role") {
	case "user":
		return !thinks
	case "assistant":
		// The provider merges neighbours, and two replies' thinking cannot share a message.
		merged := i > 0 && messages[i-1].Role == transcript.Assistant
		return (!thinks || !merged) && !slices.ContainsFunc(messages[i].Parts, isImage)
	case "system":
		return takesSystemMessages(model) && i > 0 && messages[i-1].Role != transcript.Assistant &&
			(i == len(messages)-1 || messages[i+1].Role != transcript.User)
	}
	return false
}

func unsound(part codec.Part) bool {
	switch part.Kind {
	case transcript.Message:
		return codec.Blank(part.Text) && part.OpaqueTokens == 0
	case transcript.Thinking:
		return !signed(part)
	case transcript.Call:
		return !strings.HasPrefix(part.Text, "{")
	case transcript.Result:
		content := part.Native.Get("content")
		if content != nil && content[0] != '[' {
			return !rawjson.IsString(content)
		}
		return slices.ContainsFunc(codec.Blocks(content), func(block rawjson.Object) bool {
			return !block.Has("type") || codec.Damaged(block) || codec.IsText(block) && codec.Blank(block.Text("text"))
		})
	}
	return false
}

func isThinking(part codec.Part) bool { return part.Kind == transcript.Thinking }

func isImage(part codec.Part) bool { return part.Images > 0 }

func signed(thinking codec.Part) bool {
	return thinking.Native.Text("signature") != "" || thinking.Native.Text("data") != ""
}

func cacheMarks(parts []codec.Part) (n int) {
	for _, part := range parts {
		if part.Native.Has("cache_control") {
			n++
		}
	}
	return n
}
