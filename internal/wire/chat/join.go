package chat

import (
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
)

func firstChoice(reply rawjson.Object) rawjson.Object {
	c := codec.Walk(reply.Get("choices"))
	c.Next()
	return rawjson.AsObject(c.Value)
}

// Truncated reports whether a reply ran out of tokens, or was stopped by a filter, a refusal or a fault.
func (Codec) Truncated(reply rawjson.Object) bool {
	choice := firstChoice(reply)
	switch choice.Text("finish_reason") {
	case "length", "model_length", "content_filter", "refusal", "sensitive", "error", "insufficient_system_resource":
		return true
	}
	return !codec.Empty(codec.Peek(choice.Get("message"), "refusal"))
}

// Join gives the one reply that the client sees of rounds. Their texts run
// together, as they do in a stream.
func (Codec) Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object {
	var said codec.Draft
	messages := make([]rawjson.Object, len(rounds))
	for i, round := range rounds {
		messages[i] = rawjson.AsObject(firstChoice(round).Get("message"))
		said.Merge(messages[i].Only("content", "reasoning_content", "reasoning", "refusal", "annotations").Raw)
	}
	if notice != "" {
		said.Field([]byte("content")).Merge(rawjson.Quote(notice))
	}
	joined := codec.SumOutput(rounds, "completion_tokens")
	choice, message := firstChoice(joined), codec.Overlay(messages[len(rounds)-1], said.JSON())
	if calls := codec.Visible(messages, "tool_calls", func(call []byte) bool { return s.Hides(calledName(call)) }); len(calls) > 0 {
		message = message.Set("tool_calls", rawjson.Array(calls...))
	} else {
		message = codec.Default(message.Delete("tool_calls"), "content", rawjson.Quote(""))
		if choice.Text("finish_reason") == "tool_calls" {
			choice = choice.SetText("finish_reason", "stop")
		}
	}
	others := rawjson.AsArray(joined.Get("choices"))[1:]
	return joined.Set("choices", rawjson.Array(slices.Insert(others, 0, choice.Set("message", message.Raw).Raw)...))
}
