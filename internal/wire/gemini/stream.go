package gemini

import (
	"bytes"
	"net/http"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

// framing is server-sent events, but for an error, which comes as bare JSON.
var framing = codec.Framing{MediaType: codec.SSE.MediaType, NewReader: func() codec.EventReader { return new(reader) }, Append: sse.Append}

type reader struct{ sse.Reader }

func (r *reader) Next() (sse.Event, error) {
	event, err := r.Reader.Next()
	if event.Data == nil {
		if bare, invalid := rawjson.ParseObject(event.Raw); invalid == nil && bare.Has("error") {
			event.Data = event.Raw
		}
	}
	return event, err
}

// follower relays a stream, in which each event is a whole reply that holds the
// next parts. A finish reason closes it, and may come with the last of them.
type follower struct {
	*codec.Stream
	enveloped bool

	// The round so far.
	sieve         sieve
	parts         []rawjson.Object
	finish, usage []byte
}

// Follow relays streams through s.
func (Codec) Follow(s *codec.Stream) codec.Follower { return &follower{Stream: s} }

func (f *follower) Begin() { *f = follower{Stream: f.Stream, enveloped: f.enveloped} }

func (f *follower) Event(event sse.Event, body []byte) {
	chunk := rawjson.AsObject(bytes.Clone(body))
	if chunk.Has("error") {
		f.HoldError(event)
		return
	}
	reply := unwrap(chunk)
	candidate := candidateOf(reply)
	parts := said(candidate)
	f.enveloped = f.enveloped || chunk.Has("response")
	f.parts = append(f.parts, parts...)
	if reply.Has(usageKey) {
		f.usage = reply.Get(usageKey)
	}
	closes := candidate.Text("finishReason") != "" || child(reply, "promptFeedback").Has("blockReason")
	if closes {
		f.finish, f.Complete = candidate.Get("finishReason"), true
	}
	if len(parts) > 0 && len(f.Held) > 0 && f.Error == nil && !f.sieve.hid { // some servers put a finish reason on every event
		f.Release(func(data rawjson.Object) rawjson.Object { return data })
		f.Opened, f.Relayed = true, true
	}

	shown := f.sieve.sift(f.Stream, parts)
	switch {
	case !f.sieve.hid && closes:
		f.Hold(event)
	case !f.sieve.hid || len(parts) == 0 && !closes:
		f.Pass(event)
		f.Opened, f.Relayed = true, f.Relayed || len(parts) > 0
	case closes && f.sieve.called: // no round follows a call of the client's
		f.hold(withCandidate(chunk, saying(candidate, shown...)))
	default:
		f.show(shown...)
		if closes {
			f.hold(withCandidate(chunk, saying(candidate)))
		}
	}
	f.Mended = f.Mended || f.sieve.hid
}

func (f *follower) hold(chunk rawjson.Object) {
	f.Hold(sse.Event{Raw: sse.Append(nil, "", chunk.Raw), Data: chunk.Raw})
}

// show sends parts in an event of our own, if there are any.
func (f *follower) show(parts ...rawjson.Object) {
	if len(parts) == 0 {
		return
	}
	chunk := withCandidate(rawjson.Object{}, saying(rawjson.Object{}, parts...))
	if f.enveloped {
		chunk = rawjson.Object{}.Set("response", chunk.Raw)
	}
	f.Send("", chunk)
	f.Opened, f.Relayed = true, true
}

func (f *follower) Whole() rawjson.Object {
	candidate := rawjson.Object{}.Set("content", content(transcript.Assistant, f.parts...))
	if f.finish != nil {
		candidate = candidate.Set("finishReason", f.finish)
	}
	whole := withCandidate(rawjson.Object{}, candidate)
	if f.usage != nil {
		whole = whole.Set(usageKey, f.usage)
	}
	return whole
}

func (f *follower) Say(text string) {
	if text != "" {
		f.show(textPart(text))
	}
}

func (f *follower) End(joined rawjson.Object) {
	f.Release(func(chunk rawjson.Object) rawjson.Object {
		if reply := unwrap(chunk); reply.Has(usageKey) {
			return rewrap(chunk, reply.Set(usageKey, joined.Get(usageKey)))
		}
		return chunk
	})
}

// Fail writes the error bare, as the provider does. Google's SDKs would take an
// event that held it for an empty reply.
func (f *follower) Fail(cause rawjson.Object) {
	if codec.Index(cause.Get("code")) < 0 {
		cause = cause.Set("code", codec.Number(http.StatusBadGateway))
	}
	cause = codec.Default(cause.Delete("type"), "status", []byte(`"UNAVAILABLE"`))
	f.Out = append(append(f.Out, codec.Unindented(rawjson.Object{}.Set("error", cause.Raw).Raw)...), '\n')
}

// Ping gives blank lines, since Google's Go SDK fails on a comment.
func (*follower) Ping() []byte { return []byte("\n\n") }
