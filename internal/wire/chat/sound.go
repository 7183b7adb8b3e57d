package chat

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const maxIDLen = 40

// ValidID reports whether the provider takes id for a call.
func (Codec) ValidID(id string) bool { return id != "" && len(id) <= maxIDLen }

// Sound checks the shape of each message, and that no reply follows one with calls.
func (Codec) Sound(_ rawjson.Object, messages []codec.Message) bool {
	calling := false
	for _, m := range messages {
		if !soundMessage(m.Raw) || calling && m.Role == transcript.Assistant {
			return false
		}
		calling = m.Parts[len(m.Parts)-1].Kind == transcript.Call
	}
	return true
}

func soundMessage(message rawjson.Object) bool {
	content := message.Get("content")
	switch message.Text("role") {
	case "user":
		return codec.SoundContent(content)
	case "system", "developer":
		return textOnly(content)
	case "tool":
		return message.Has("tool_call_id") && textOnly(content)
	case "assistant":
		if !message.Has("tool_calls") {
			return codec.SoundContent(content)
		}
		calls := codec.Blocks(message.Get("tool_calls"))
		return len(calls) > 0 && !slices.ContainsFunc(calls, unsoundCall) &&
			(rawjson.IsNull(content) || codec.SoundContent(content))
	}
	return false
}

func textOnly(content []byte) bool {
	return codec.SoundContent(content) &&
		!slices.ContainsFunc(codec.Blocks(content), func(block rawjson.Object) bool { return block.Text("type") != "text" })
}

func unsoundCall(call rawjson.Object) bool {
	toolKey, inputKey := callKeys(call)
	return call.Text("type") != toolKey || !rawjson.IsString(rawjson.AsObject(call.Get(toolKey)).Get(inputKey))
}
