package anthropic

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

type follower struct {
	*codec.Stream

	message, usage rawjson.Object
	opening        rawjson.Object // the usage at the start
	blocks         []*block
	byIndex        map[int]*block
}

type block struct {
	place int // the client's index, or -1
	draft codec.Draft
	input []byte // the pieces of a call's input, still escaped
}

// Follow relays streams through s.
func (Codec) Follow(s *codec.Stream) codec.Follower { return &follower{Stream: s} }

func (f *follower) Begin() { *f = follower{Stream: f.Stream, byIndex: map[int]*block{}} }

func (f *follower) Event(event sse.Event, body []byte) {
	kind := codec.Inner(codec.Peek(body, "type"))
	if kind == nil && (body != nil || string(event.Name) == "error") {
		kind = event.Name
	}
	switch string(kind) {
	case "message_start":
		f.usage = codec.Overlay(f.usage, codec.Peek(body, "message", "usage"))
		f.opening = f.usage
		if !f.Opened {
			f.Opened = true
			f.Pass(event)
		}
	case "message_delta":
		f.message = codec.Overlay(f.message, codec.Peek(body, "delta"))
		f.usage = codec.Overlay(f.usage, codec.Peek(body, "usage"))
		f.Hold(event)
	case "message_stop":
		f.Done = true
		f.Hold(event)
	case "error":
		f.Done = true
		f.HoldError(event)
	default:
		f.content(kind, event, body)
	}
}

// content takes every event that may belong to a block, known or not.
func (f *follower) content(kind []byte, event sse.Event, body []byte) {
	index := codec.Index(codec.Peek(body, "index"))
	if start := codec.Peek(body, "content_block"); string(kind) == "content_block_start" && !codec.Empty(start) && start[0] == '{' {
		b := &block{place: f.Place(index, hides(f.Stream, start))}
		b.draft.Merge(start)
		f.blocks, f.byIndex[index] = append(f.blocks, b), b
	}
	b := f.byIndex[index]
	if b == nil || index < 0 && !bytes.HasPrefix(kind, []byte("content_block")) {
		f.Pass(event)
		return
	}
	if string(kind) == "content_block_delta" {
		b.add(codec.Peek(body, "delta"))
	}
	switch {
	case b.place < 0:
		return
	case b.place == index || !f.Mended:
		f.Pass(event)
	default:
		f.Send(string(event.Name), rawjson.AsObject(body).Set("index", codec.Number(b.place)))
	}
	f.Relayed = true
}

// deltaKeys gives the one member of each known delta that belongs to its block.
// Any other is about the stream, and a request that held it would be refused.
var deltaKeys = map[string]string{
	"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature",
	"input_json_delta": "partial_json", "citations_delta": "citation",
}

func (b *block) add(delta []byte) {
	only := deltaKeys[string(codec.Inner(codec.Peek(delta, "type")))]
	for c := codec.Walk(delta); c.Next(); {
		if only != "" && string(c.Key) != only {
			continue
		}
		switch string(c.Key) {
		case "type":
		case "partial_json":
			b.input = append(b.input, codec.Inner(c.Value)...)
		case "citation":
			b.draft.Field([]byte("citations")).Add(c.Value)
		default:
			b.draft.Field(c.Key).Merge(c.Value)
		}
	}
}

// Whole leaves a call that was cut off with the empty input that it started with.
func (f *follower) Whole() rawjson.Object {
	var blocks [][]byte
	for _, b := range f.blocks {
		whole := rawjson.AsObject(b.draft.JSON())
		if input, err := rawjson.ParseObject([]byte(rawjson.Unquote(slices.Concat(quote, b.input, quote)))); err == nil {
			whole = whole.Set("input", bytes.TrimSpace(input.Raw))
		}
		blocks = append(blocks, whole.Raw)
	}
	whole := f.message.Set("content", rawjson.Array(blocks...))
	if f.usage.Raw != nil {
		whole = whole.Set("usage", f.usage.Raw)
	}
	if f.opening.Raw != nil {
		whole = whole.Set(openingUsage, f.opening.Raw)
	}
	return whole
}

var quote = []byte{'"'}

func (f *follower) Say(text string) {
	if text == "" {
		return
	}
	index := codec.Number(f.Next())
	f.Emit(codec.Typed("content_block_start").Set("index", index).Set("content_block", codec.Typed("text").SetText("text", "").Raw))
	f.Emit(codec.Typed("content_block_delta").Set("index", index).Set("delta", codec.Typed("text_delta").SetText("text", text).Raw))
	f.Emit(codec.Typed("content_block_stop").Set("index", index))
}

// End states all of the usage, since the client had the first round's at the start.
func (f *follower) End(joined rawjson.Object) {
	f.Release(func(data rawjson.Object) rawjson.Object {
		if data.Text("type") != "message_delta" {
			return data
		}
		if joined.Has("stop_reason") {
			data = data.Set("delta", rawjson.AsObject(data.Get("delta")).Set("stop_reason", joined.Get("stop_reason")).Raw)
		}
		usage := rawjson.AsObject(joined.Get("usage"))
		for _, key := range []string{"cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"} {
			usage = codec.Default(usage, key, codec.Number(0))
		}
		return data.Set("usage", usage.Raw)
	})
}

func (f *follower) Fail(cause rawjson.Object) { f.Emit(codec.Typed("error").Set("error", cause.Raw)) }

func (f *follower) Ping() []byte { return f.Framing.Append(nil, "ping", codec.Typed("ping").Raw) }

func isCall(block []byte) bool { return string(codec.Peek(block, "type")) == `"tool_use"` }

func hides(s *codec.Stream, block []byte) bool {
	return isCall(block) && s.Hides(codec.Peek(block, "name"))
}

// Truncated reports whether a reply ran out of tokens, or was stopped as a refusal.
func (Codec) Truncated(reply rawjson.Object) bool {
	reason := reply.Text("stop_reason")
	return reason == "max_tokens" || reason == "model_context_window_exceeded" || reason == "refusal"
}

// Join gives the one reply that the client sees of rounds.
func (Codec) Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object {
	blocks := codec.Visible(rounds, "content", func(block []byte) bool { return hides(s, block) })
	if notice != "" {
		blocks = append(blocks, codec.Typed("text").SetText("text", notice).Raw)
	}
	joined := codec.SumOutput(rounds, "output_tokens").Set("content", rawjson.Array(blocks...))
	if joined.Text("stop_reason") == "tool_use" && !slices.ContainsFunc(blocks, isCall) {
		return joined.SetText("stop_reason", "end_turn")
	}
	return joined
}
