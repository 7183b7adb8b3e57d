package responses

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

type follower struct {
	*codec.Stream

	sequence int            // the client's next sequence number
	quiet    int            // and what that was before the round's first output
	opening  rawjson.Object // the response as the client was first told of it

	response rawjson.Object
	items    [][]byte
	places   map[int]int    // the client's index for each of the round's, or -1
	byID     map[string]int // the same by item id, for servers that send no index
}

// Follow relays streams through s.
func (Codec) Follow(s *codec.Stream) codec.Follower { return &follower{Stream: s} }

func (f *follower) Begin() {
	f.response, f.items, f.places, f.byID = rawjson.Object{}, nil, map[int]int{}, map[string]int{}
	f.Opened = f.opening.Raw != nil
	if f.Dropped {
		f.sequence = f.quiet
	}
}

func (f *follower) Event(event sse.Event, body []byte) {
	kind := codec.Inner(codec.Peek(body, "type"))
	if kind == nil {
		kind = event.Name
	}
	switch string(kind) {
	case "response.created", "response.queued", "response.in_progress":
		if !f.Opened {
			f.opening = rawjson.AsObject(bytes.Clone(codec.Peek(body, "response"))).Only("id", "object", "created_at", "model")
			f.forward(event, body, -1)
		}
	case "response.completed", "response.incomplete", "response.failed":
		f.response, f.Done = rawjson.AsObject(bytes.Clone(codec.Peek(body, "response"))), true
		switch string(kind) {
		case "response.failed":
			f.HoldError(event)
			return
		case "response.incomplete":
			f.response = f.response.SetText("status", "incomplete")
		}
		f.Hold(event)
	default:
		if string(kind) == "error" || kind == nil && !rawjson.IsNull(codec.Peek(body, "error")) {
			f.Complete = true // response.failed may follow, and some clients read only that
			f.HoldError(event)
		} else {
			f.content(kind, event, body)
		}
	}
}

// content takes every event that may belong to an item, known or not.
func (f *follower) content(kind []byte, event sse.Event, body []byte) {
	index, id := codec.Index(codec.Peek(body, "output_index")), codec.Peek(body, "item_id")
	var item []byte
	if bytes.HasPrefix(kind, []byte("response.output_item.")) {
		item = codec.Peek(body, "item")
		id = codec.Peek(item, "id")
		if id == nil { // llama.cpp gives a call none, and its deltas name it by this
			id = codec.Peek(item, "call_id")
		}
	}
	place, known := f.places[index]
	if index < 0 {
		place, known = f.byID[string(id)]
	}
	if !known && (item != nil || index >= 0) {
		place = f.Place(index, hides(f.Stream, item))
		f.places[index] = place
		if id != nil {
			f.byID[string(id)] = place
		}
	}
	if item != nil && string(kind) == "response.output_item.done" {
		f.items = append(f.items, bytes.Clone(item))
	}
	if place < 0 {
		return
	}
	if !f.Relayed {
		f.quiet = f.sequence
	}
	f.Relayed = f.Relayed || item != nil || id != nil || index >= 0 || bytes.HasSuffix(kind, []byte(".delta"))
	if index < 0 || place == index {
		place = -1
	}
	f.forward(event, body, place)
}

// forward sends an event with the next sequence number, and with place for its
// index unless that is -1.
func (f *follower) forward(event sse.Event, body []byte, place int) {
	sequence := codec.Index(codec.Peek(body, "sequence_number"))
	if len(f.Held) > 0 {
		f.Hold(event)
		return
	}
	if !f.Mended || place < 0 && (sequence < 0 || sequence == f.sequence) {
		f.sequence = max(f.sequence, sequence+1)
		f.Pass(event)
		return
	}
	data := rawjson.AsObject(body)
	if place >= 0 {
		data = data.Set("output_index", codec.Number(place))
	}
	f.Send(string(event.Name), f.renumber(data))
}

func (f *follower) renumber(data rawjson.Object) rawjson.Object {
	if !data.Has("sequence_number") {
		return data
	}
	f.sequence++
	return data.Set("sequence_number", codec.Number(f.sequence-1))
}

func (f *follower) emit(data rawjson.Object) {
	f.Emit(f.renumber(data.Set("sequence_number", codec.Number(0))))
}

// Whole prefers the items as they were streamed: the last event may list none,
// or list them without their sealed reasoning.
func (f *follower) Whole() rawjson.Object {
	if len(rawjson.AsArray(f.response.Get("output"))) > len(f.items) {
		return f.response
	}
	return f.response.Set("output", rawjson.Array(f.items...))
}

func (f *follower) Say(text string) {
	if text == "" {
		return
	}
	item, index := noticeItem(f.response, text), codec.Number(f.Next())
	part := rawjson.AsObject(rawjson.AsArray(item.Get("content"))[0])
	ofItem := func(kind string) rawjson.Object { return codec.Typed("response."+kind).Set("output_index", index) }
	ofPart := func(kind string) rawjson.Object {
		return ofItem(kind).Set("item_id", item.Get("id")).Set("content_index", codec.Number(0))
	}
	f.emit(ofItem("output_item.added").Set("item", item.SetText("status", "in_progress").Set("content", rawjson.Array()).Raw))
	f.emit(ofPart("content_part.added").Set("part", part.SetText("text", "").Raw))
	f.emit(ofPart("output_text.delta").SetText("delta", text).Set("logprobs", rawjson.Array()))
	f.emit(ofPart("output_text.done").SetText("text", text).Set("logprobs", rawjson.Array()))
	f.emit(ofPart("content_part.done").Set("part", part.Raw))
	f.emit(ofItem("output_item.done").Set("item", item.Raw))
}

// noticeItem derives its id from the reply, since ids in one history must differ.
func noticeItem(reply rawjson.Object, text string) rawjson.Object {
	sum := sha256.Sum256([]byte(reply.Text("id") + text))
	part := codec.Typed("output_text").SetText("text", text).Set("annotations", rawjson.Array())
	return codec.Typed("message").SetText("id", "msg_"+hex.EncodeToString(sum[:16])).SetText("status", "completed").
		SetText("role", "assistant").Set("content", rawjson.Array(part.Raw))
}

// End keeps the last round's id: that is the response which a client can continue.
func (f *follower) End(joined rawjson.Object) {
	f.Release(func(data rawjson.Object) rawjson.Object {
		if data.Has("response") {
			data = data.Set("response", joined.Raw)
		}
		return f.renumber(data)
	})
}

// Fail sends both events that the provider does, since clients differ in which they read.
func (f *follower) Fail(cause rawjson.Object) {
	cause = codec.Default(cause, "code", cause.Get("type"))
	f.emit(codec.Overlay(codec.Typed("error"), cause.Only("code", "message", "param").Raw).Set("error", cause.Raw))
	response := f.opening.SetText("status", "failed").Set("error", cause.Raw).Set("output", rawjson.Array())
	f.emit(codec.Typed("response.failed").Set("response", response.Raw))
}

// Ping is an event, since idle timers do not count comments. It takes no
// sequence number, so that the events after it can go as they came.
func (f *follower) Ping() []byte {
	return f.Framing.Append(nil, "keepalive", codec.Typed("keepalive").Raw)
}

func hides(s *codec.Stream, item []byte) bool {
	return string(codec.Peek(item, "type")) == `"function_call"` && s.Hides(codec.Peek(item, "name"))
}

// Truncated reports whether a reply stopped before the model had finished, or holds a refusal.
func (Codec) Truncated(reply rawjson.Object) bool {
	return reply.Text("status") == "incomplete" || slices.ContainsFunc(codec.Blocks(reply.Get("output")), func(item rawjson.Object) bool {
		return codec.AnyHas(item.Get("content"), "refusal")
	})
}

// Join gives the one reply that the client sees of rounds.
func (Codec) Join(s *codec.Stream, rounds []rawjson.Object, notice string) rawjson.Object {
	items := codec.Visible(rounds, "output", func(item []byte) bool { return hides(s, item) })
	joined := codec.SumOutput(rounds, "output_tokens")
	if notice != "" {
		items = append(items, noticeItem(joined, notice).Raw)
	}
	return joined.Set("output", rawjson.Array(items...))
}
