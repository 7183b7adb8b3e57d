package responses

import (
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

const maxIDLen = 64

// ValidID reports whether the provider takes id for a call.
func (Codec) ValidID(id string) bool { return id != "" && len(id) <= maxIDLen }

// Sound checks each item's shape, that ids are unique, and that reasoning can be
// read and leads to something.
func (Codec) Sound(frame rawjson.Object, messages []codec.Message) bool {
	stored := string(frame.Get("store")) != "false"
	seen := map[string]bool{}
	outputs := map[string]string{} // the type of item that answers each call
	for i, m := range messages {
		id := m.Raw.Text("id")
		if seen[id] || !soundItem(m) {
			return false
		}
		seen[id] = id != ""
		switch part := m.Parts[0]; part.Kind {
		case transcript.Call:
			outputs[part.CallID] = m.Raw.Text("type") + "_output"
		case transcript.Result:
			if want := outputs[part.CallID]; want != m.Raw.Text("type") && want != "local_shell_call_output" {
				return false
			}
		case transcript.Thinking:
			followed := i+1 < len(messages) && messages[i+1].Role == transcript.Assistant
			if !followed || !m.Raw.Has("summary") || !stored && m.Raw.Text("encrypted_content") == "" {
				return false
			}
		}
	}
	return true
}

func soundItem(m codec.Message) bool {
	item := m.Raw
	switch kind := item.Text("type"); {
	case isMessage(item):
		role := item.Text("role")
		return (role == roleName(m.Role) || role == "system") && soundContent(item.Get("content"), m.Role)
	case kind == "function_call" || kind == "custom_tool_call":
		return item.Has("name") && rawjson.IsString(item.Get(inputKeys[kind]))
	case m.Parts[0].Kind == transcript.Result:
		return len(shellRuns(item)) > 0 || soundContent(item.Get("output"), m.Role)
	default:
		return kind != "" && kind != "ghost_snapshot"
	}
}

func soundContent(content []byte, role transcript.Role) bool {
	for _, block := range codec.Blocks(content) {
		if codec.IsText(block) && block.Text("type") != textType(role) {
			return false
		}
	}
	return codec.SoundContent(content)
}
