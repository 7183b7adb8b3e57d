package wire

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Restate gives the view with a message, written from its events, for each entry
// whose own bytes were erased. Only text, calls and results survive that.
func Restate(api transcript.API, view transcript.View) transcript.View {
	erased := func(it transcript.Item) bool { return it.Entry != nil && it.Entry.Wire == nil }
	if !slices.ContainsFunc(view, erased) {
		return view
	}
	custom := map[string]bool{} // the other half of a pair tells its type
	for _, it := range view {
		if it.Entry != nil && strings.HasPrefix(rawjson.AsObject(it.Entry.Wire).Text("type"), "custom_tool_call") {
			custom[it.Entry.Events[0].CallID] = true
		}
	}
	view = slices.Clone(view)
	for i, it := range view {
		if !erased(it) {
			continue
		}
		entry := *it.Entry
		entry.Events = slices.Clone(entry.Events)
		for j := range entry.Events {
			entry.Events[j].Text, _ = it.Text(j)
		}
		switch api {
		case "anthropic":
			entry.Wire = restateBlocks(&entry)
		case "chat":
			entry.Wire = restateChat(&entry)
		case "responses":
			entry.Wire = restateItem(&entry, custom)
			// Reasoning is tied to the id of the item after it.
			for j := i - 1; j >= 0 && entry.Role == transcript.Assistant && view[j].Entry != nil && view[j].Entry.Role == entry.Role; j-- {
				view[j].DropThinking = true
			}
		}
		view[i] = transcript.Item{Entry: &entry, Position: it.Position, DropThinking: true}
	}
	return view
}

func spoken(events ...transcript.Event) string {
	var texts []string
	for _, ev := range events {
		if text := codec.Plain(ev); ev.Kind != transcript.Call && ev.Kind != transcript.Thinking && !codec.Blank(text) {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return transcript.PurgedText
	}
	return strings.Join(texts, "\n")
}

func from(role transcript.Role) rawjson.Object { return rawjson.Object{}.SetText("role", string(role)) }

func restateBlocks(e *transcript.Entry) []byte {
	var blocks [][]byte
	for _, ev := range e.Events {
		block := codec.Typed("text").SetText("text", spoken(ev))
		switch ev.Kind {
		case transcript.Thinking:
			block = codec.Typed("thinking")
		case transcript.Call:
			block = codec.Typed("tool_use").SetText("id", ev.CallID).SetText("name", ev.Tool).Set("input", codec.Arguments(ev.Text))
		case transcript.Result:
			block = codec.Typed("tool_result").SetText("tool_use_id", ev.CallID).SetText("content", codec.Plain(ev))
			if s := ev.Outcome.Status; s == transcript.Failed || s == transcript.Denied {
				block = block.Set("is_error", []byte("true"))
			}
		}
		blocks = append(blocks, block.Raw)
	}
	role := e.Role
	if role == transcript.Tool {
		role = transcript.User
	}
	return from(role).Set("content", rawjson.Array(blocks...)).Raw
}

func restateChat(e *transcript.Entry) []byte {
	message := from(e.Role).SetText("content", spoken(e.Events...))
	var calls [][]byte
	for _, ev := range e.Events {
		switch ev.Kind {
		case transcript.Call:
			function := rawjson.Object{}.SetText("name", ev.Tool).SetText("arguments", string(codec.Arguments(ev.Text)))
			calls = append(calls, codec.Typed("function").SetText("id", ev.CallID).Set("function", function.Raw).Raw)
		case transcript.Result:
			message = message.SetText("tool_call_id", ev.CallID)
		}
	}
	if calls != nil {
		if !slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind == transcript.Message }) {
			message = message.Set("content", []byte("null"))
		}
		message = message.Set("tool_calls", rawjson.Array(calls...))
	}
	return message.Raw
}

func restateItem(e *transcript.Entry, custom map[string]bool) []byte {
	ev := e.Events[0]
	kind, key, input := "function_call", "arguments", string(codec.Arguments(ev.Text))
	if custom[ev.CallID] {
		kind, key, input = "custom_tool_call", "input", ev.Text
	}
	switch ev.Kind {
	case transcript.Thinking:
		return codec.Typed("reasoning").Raw
	case transcript.Call:
		return codec.Typed(kind).SetText("call_id", ev.CallID).SetText("name", ev.Tool).SetText(key, input).Raw
	case transcript.Result:
		return codec.Typed(kind+"_output").SetText("call_id", ev.CallID).SetText("output", codec.Plain(ev)).Raw
	}
	return from(e.Role).SetText("content", spoken(e.Events...)).Raw
}
