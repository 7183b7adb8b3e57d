package converse

import (
	"bytes"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/bedrock"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

const indexKey = "contentBlockIndex"

type follower struct {
	*codec.Stream

	closing rawjson.Object // the stop reason and the usage
	blocks  []*block
	byIndex map[int]*block
}

type block struct {
	place int         // the client's index, or -1
	draft codec.Draft // its start and its deltas
}

// Follow relays streams through s.
func (Codec) Follow(s *codec.Stream) codec.Follower { return &follower{Stream: s} }

func (f *follower) Begin() { *f = follower{Stream: f.Stream, byIndex: map[int]*block{}} }

func (f *follower) Event(event sse.Event, body []byte) {
	switch string(event.Name) {
	case "messageStart":
		if !f.Opened {
			f.Opened = true
			f.Pass(event)
		}
	case "messageStop", "metadata":
		f.closing = codec.Overlay(f.closing, body)
		f.Complete = f.closing.Has("stopReason")
		f.Done = f.Complete && f.closing.Has("usage")
		f.Hold(event)
	case bedrock.ErrorEvent:
		f.Done = true
		f.HoldError(event)
	default:
		f.content(event, body)
	}
}

// content begins a block with the first event that has its index, since text has no start event.
func (f *follower) content(event sse.Event, body []byte) {
	index := codec.Index(codec.Peek(body, indexKey))
	if index < 0 {
		f.Pass(event)
		return
	}
	start, b := codec.Peek(body, "start"), f.byIndex[index]
	if b == nil {
		b = &block{place: f.Place(index, hides(f.Stream, start))}
		f.blocks, f.byIndex[index] = append(f.blocks, b), b
	}
	b.draft.Merge(start)
	for c := codec.Walk(codec.Peek(body, "delta")); c.Next(); {
		switch string(c.Key) {
		case "citation":
			b.draft.Field([]byte("citations")).Add(c.Value)
		case "toolResult":
			b.draft.Field(c.Key).Field([]byte("content")).Merge(c.Value)
		default:
			b.draft.Field(c.Key).Merge(c.Value)
		}
	}
	switch {
	case b.place < 0:
		return
	case b.place == index:
		f.Pass(event)
	default:
		f.Send(string(event.Name), rawjson.AsObject(body).Set(indexKey, codec.Number(b.place)))
	}
	f.Relayed = true
}

// whole gives the block as a request holds it, or nil. A call that was cut off has an empty input.
func (b *block) whole() []byte {
	draft := rawjson.AsObject(b.draft.JSON())
	switch thinking := rawjson.AsObject(draft.Get("reasoningContent")); {
	case len(draft.Members) == 0:
		return nil
	case draft.Has("toolUse"):
		use := rawjson.AsObject(draft.Get("toolUse"))
		input := bytes.TrimSpace([]byte(use.Text("input")))
		if _, err := rawjson.ParseObject(input); err != nil {
			input = []byte("{}")
		}
		return one("toolUse", use.Set("input", input).Raw)
	case thinking.Has("redactedContent"):
		return one("reasoningContent", thinking.Only("redactedContent").Raw)
	case draft.Has("reasoningContent"):
		return one("reasoningContent", one("reasoningText", codec.Default(thinking, "text", []byte(`""`)).Only("text", "signature").Raw))
	case draft.Has("citations"):
		return one("citationsContent", draft.Only("citations").Set("content", rawjson.Array(textBlock(draft.Text("text")))).Raw)
	}
	return draft.Raw
}

func (f *follower) Whole() rawjson.Object {
	var blocks [][]byte
	for _, b := range f.blocks {
		if whole := b.whole(); whole != nil {
			blocks = append(blocks, whole)
		}
	}
	return withBlocks(f.closing, blocks)
}

func withBlocks(reply rawjson.Object, blocks [][]byte) rawjson.Object {
	return reply.Set("output", one("message", message(transcript.Assistant, blocks...)))
}

func (f *follower) Say(text string) {
	if text == "" {
		return
	}
	at := rawjson.Object{}.Set(indexKey, codec.Number(f.Next()))
	f.Send("contentBlockDelta", at.Set("delta", textBlock(text)))
	f.Send("contentBlockStop", at)
}

func (f *follower) End(joined rawjson.Object) {
	f.Release(func(data rawjson.Object) rawjson.Object {
		for _, key := range []string{"stopReason", "usage"} {
			if data.Has(key) {
				data = data.Set(key, joined.Get(key))
			}
		}
		return data
	})
}

func (f *follower) Fail(cause rawjson.Object) {
	f.Emit(codec.Typed(bedrock.ErrorEvent).Set("error", cause.Raw))
}

// Ping gives nothing: the format has no keepalive, and an SDK hands an unknown event to its caller.
func (f *follower) Ping() []byte { return nil }

func hides(s *codec.Stream, block []byte) bool {
	return isCall(block) && s.Hides(codec.Peek(block, "toolUse", "name"))
}

// Join gives the one reply that the client sees of rounds, with the output of all and the input of the last.
func (Codec) Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object {
	joined := rounds[len(rounds)-1]
	var blocks [][]byte
	for i, round := range rounds {
		blocks = append(blocks, slices.DeleteFunc(replyBlocks(round), func(block []byte) bool { return hides(s, block) })...)
		if output := codec.Usage(round, "outputTokens"); i < len(rounds)-1 {
			joined = codec.Increase(codec.Increase(joined, output, "usage", "outputTokens"), output, "usage", "totalTokens")
		}
	}
	if notice != "" {
		blocks = append(blocks, textBlock(notice))
	}
	if joined.Text("stopReason") == "tool_use" && !slices.ContainsFunc(blocks, isCall) {
		joined = joined.SetText("stopReason", "end_turn")
	}
	return withBlocks(joined, blocks)
}
