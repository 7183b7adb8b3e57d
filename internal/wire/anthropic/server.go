package anthropic

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// A pairing says how far a call of one of the provider's own tools has come.
type pairing int

const (
	unseen pairing = iota
	open
	paired // one use, then one result
	broken
)

func pairServerTools(parts []codec.Part) map[string]pairing {
	states := map[string]pairing{}
	for _, part := range parts {
		switch id, use := serverToolID(part); {
		case id == "":
		case use && states[id] == unseen:
			states[id] = open
		case !use && states[id] == open:
			states[id] = paired
		default:
			states[id] = broken
		}
	}
	return states
}

func serverToolID(part codec.Part) (id string, use bool) {
	switch {
	case part.Kind != transcript.Other:
		return "", false
	case strings.HasSuffix(part.Native.Text("type"), "_tool_use"):
		return part.Native.Text("id"), true
	}
	return part.Native.Text("tool_use_id"), false
}

// soundServerTools lets only the newest reply hold a server tool that is still
// open, and only beside the tool definitions.
func soundServerTools(frame rawjson.Object, messages []codec.Message, parts []codec.Part) bool {
	mayStayOpen := map[string]bool{}
	for _, m := range slices.Backward(messages) {
		if m.Role == transcript.Assistant {
			for _, part := range m.Parts {
				mayStayOpen[part.Native.Text("id")] = frame.Has("tools")
			}
			break
		}
		if m.Parts[len(m.Parts)-1].Kind != transcript.Result {
			break
		}
	}
	for id, state := range pairServerTools(parts) {
		if state == broken || state == open && !mayStayOpen[id] {
			return false
		}
	}
	return true
}

// withoutLooseServerTools leaves only the text of a server tool that is not
// paired within m, or whose id is in used. It adds the others to used.
func withoutLooseServerTools(m codec.Message, used map[string]bool) codec.Message {
	states := pairServerTools(m.Parts)
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		if id, use := serverToolID(part); id != "" && (states[id] != paired || used[id] || m.Role != transcript.Assistant) {
			m.Parts[i].Native = rawjson.Object{}
		} else if id != "" && !use {
			used[id] = true
		}
	}
	return m
}
