package wire

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Restore gives an entry from a store what is not stored: its format's rules,
// and the settings that its bytes make.
func Restore(e *transcript.Entry) {
	e.Rules = RulesOf(e.API)
	f, err := Lookup(e.API)
	if err != nil || !maySet(e) {
		return
	}
	if m := read(f, e.Wire); len(m.Parts) == len(e.Events) {
		readSettings(e, m)
	}
}

// maySet spares nearly every entry a second decoding.
func maySet(e *transcript.Entry) bool {
	return e.Wire != nil && (e.Role == transcript.System || bytes.Contains(e.Wire, []byte(`"tool_reference"`)) ||
		slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind == transcript.Other }))
}

// readSettings notes what a message tells the provider itself, beside its text.
func readSettings(e *transcript.Entry, m codec.Message) {
	set := func(event int, key, name string) {
		e.Settings = append(e.Settings, transcript.Setting{Event: event, Key: key, Name: name})
	}
	if m.Role == transcript.System {
		e.Expires = m.Raw.Text("clear_at") == "next_user_message"
		for _, member := range []string{"output_config", "configuration_update"} {
			for name := range gjson.ParseBytes(m.Raw.Get(member)).ForEach {
				set(0, member+" "+name.Str, name.Str)
			}
		}
	}
	for i, part := range m.Parts {
		if part.Kind != transcript.Other && (part.Kind != transcript.Result || part.OpaqueTokens == 0) {
			continue
		}
		native := gjson.ParseBytes(part.Native.Raw)
		switch kind := part.Native.Text("type"); kind {
		case "tool_addition", "tool_removal":
			// A removal is valid only after its addition, so neither replaces the other.
			set(i, "", native.Get("tool.name").Str+native.Get("tool.definition.name").Str)
		case "configuration_update":
			for name := range native.ForEach {
				if name.Str != "type" && name.Str != "id" {
					set(i, kind+" "+name.Str, name.Str)
				}
			}
		case "additional_tools", "tool_search_output":
			for _, tool := range native.Get("tools").Array() {
				name := tool.Get("name").Str
				members := tool.Get("tools.#.name").Array() // of a namespace
				for _, member := range members {
					set(i, "tool "+name+"."+member.Str, member.Str)
				}
				if len(members) == 0 {
					set(i, "tool "+tool.Get("type").Str+" "+name, name)
				}
			}
		default:
			if name := native.Get("toolAddition.tool.name").Str + native.Get("toolRemoval.tool.name").Str; name != "" {
				set(i, "", name)
			}
			for _, path := range []string{"content", "content.tool_references"} {
				for _, name := range native.Get(path + `.#(type=="tool_reference")#.tool_name`).Array() {
					set(i, "tool "+name.Str, name.Str)
				}
			}
		}
	}
}
