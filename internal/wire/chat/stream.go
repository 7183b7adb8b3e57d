package chat

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

type follower struct {
	*codec.Stream

	// header has the id that the client saw first. Some refuse a chunk with another.
	header  atomic.Pointer[rawjson.Object]
	several bool // the reply has more than one choice, and is only passed on

	message       codec.Draft
	calls         calls
	finish, usage []byte
	tail          []byte // the output in withheld chunks, as chunks of its own
}

// Follow relays streams through s.
func (Codec) Follow(s *codec.Stream) codec.Follower { return &follower{Stream: s} }

func (f *follower) Begin() {
	f.message, f.calls, f.finish, f.usage, f.tail = codec.Draft{}, calls{}, nil, nil, nil
}

func (f *follower) Event(event sse.Event, body []byte) {
	var choices, failure []byte
	counts := false
	for c := codec.Walk(body); c.Next(); {
		switch key := string(c.Key); {
		case codec.Empty(c.Value) && key != "choices":
		case key == "choices":
			choices = c.Value
		case key == "error" || key == "object" && string(c.Value) == `"error"`:
			failure = c.Value
		case key == "usage":
			f.usage, counts = append(f.usage[:0], c.Value...), true
		case key == "x_groq":
			f.takeUsage(c.Value)
		case key == "id" && f.header.Load() == nil:
			header := rawjson.AsObject(bytes.Clone(body)).Only("id", "object", "created", "model")
			f.header.Store(&header)
		}
	}
	switch {
	case failure != nil || string(event.Name) == "error":
		f.Done = true
		f.HoldError(event)
	case isDone(event):
		f.Done = true
		f.Hold(event)
	case f.HideUsage && counts && codec.Empty(choices): // a client that did not ask may expect a choice in each chunk
	case choices == nil:
		f.Pass(event)
	default:
		f.chunk(event, body, choices)
	}
}

// takeUsage reads the usage of a server that nests it, unless it has come in the usual place.
func (f *follower) takeUsage(holder []byte) {
	if usage := codec.Peek(holder, "usage"); f.usage == nil && !codec.Empty(usage) {
		f.usage = bytes.Clone(usage)
	}
}

func isDone(event sse.Event) bool { return string(bytes.TrimSpace(event.Data)) == "[DONE]" }

func (f *follower) chunk(event sse.Event, body, choices []byte) {
	var choice []byte
	for c := codec.Walk(choices); c.Next(); {
		if codec.Index(codec.Peek(c.Value, "index")) > 0 {
			f.several = true
		} else {
			choice = c.Value
		}
	}
	if finish := codec.Peek(choice, "finish_reason"); !codec.Empty(finish) {
		f.finish, f.Complete = bytes.Clone(finish), true
		f.takeUsage(choice) // Kimi
	}
	delta := codec.Peek(choice, "delta")
	output, shown := f.read(delta)
	opens := !f.Opened && !codec.Empty(codec.Peek(delta, "role"))
	switch {
	case f.several:
		f.Release(func(data rawjson.Object) rawjson.Object { return data })
		f.Pass(event)
		f.tail, f.Relayed = nil, true
	case f.Complete:
		f.Hold(event)
		if output || opens {
			f.tail = f.Framing.Append(f.tail, "", f.mend(body, choice, shown).Delete("usage").Raw)
		}
	case !f.Mended && !f.calls.changed, output && !f.calls.changed && f.fits(body, delta):
		f.Pass(event)
		f.Relayed = f.Relayed || output
	case output || opens:
		f.Send(string(event.Name), f.mend(body, choice, shown))
		f.Relayed = f.Relayed || output
	}
	f.Opened = f.Opened || opens
	if f.Mended && f.tail != nil {
		f.Out, f.tail, f.Relayed = append(f.Out, f.tail...), nil, f.Relayed || output
	}
}

// read adds a delta to the round. It reports whether the client has output in it,
// and gives its calls as the client is to see them, if that is not as they came.
func (f *follower) read(delta []byte) (output bool, shown [][]byte) {
	f.calls.changed = false
	for c := codec.Walk(delta); c.Next(); {
		if string(c.Key) == "tool_calls" {
			shown = f.calls.read(f.Stream, c.Value)
			output = output || len(shown) > 0 || !f.calls.changed && !codec.Empty(c.Value)
		} else {
			f.message.Field(c.Key).Merge(c.Value)
			output = output || string(c.Key) != "role" && !codec.Empty(c.Value)
		}
	}
	return output, shown
}

// fits reports whether a chunk can follow the earlier ones as it is.
func (f *follower) fits(body, delta []byte) bool {
	header := f.header.Load()
	return (header == nil || bytes.Equal(header.Get("id"), codec.Peek(body, "id"))) &&
		(!f.Opened || codec.Empty(codec.Peek(delta, "role")))
}

// mend gives a chunk as the client is to see it, without its finish reason.
func (f *follower) mend(body, choice []byte, shown [][]byte) rawjson.Object {
	delta := rawjson.AsObject(codec.Peek(choice, "delta"))
	if f.Opened { // some clients would join the two into one word
		delta = delta.Delete("role")
	}
	if len(shown) > 0 {
		delta = delta.Set("tool_calls", rawjson.Array(shown...))
	} else if f.calls.changed {
		delta = delta.Delete("tool_calls")
	}
	return withChoice(f.stamp(rawjson.AsObject(body)), rawjson.AsObject(choice), delta.Raw, []byte("null"))
}

func withChoice(chunk, choice rawjson.Object, delta, finish []byte) rawjson.Object {
	return chunk.Set("choices", rawjson.Array(choice.Set("delta", delta).Set("finish_reason", finish).Raw))
}

func (f *follower) stamp(chunk rawjson.Object) rawjson.Object {
	if header := f.header.Load(); header != nil {
		return codec.Overlay(chunk, header.Raw)
	}
	return chunk
}

// resendable reports whether a request takes back this member of a delta. Servers
// add some that describe only the stream, such as Groq's channel. They also have
// many names for their reasoning and its signature, and demand those back.
func resendable(key string) bool {
	switch key {
	case "role", "content", "refusal", "function_call", "audio", "extra_content", "provider_specific_fields":
		return true
	}
	return slices.ContainsFunc([]string{"reasoning", "thinking", "thought", "signature", "encrypted"}, func(word string) bool {
		return strings.Contains(key, word)
	})
}

func (f *follower) Whole() rawjson.Object {
	message := rawjson.AsObject(f.message.JSON()).SetText("role", "assistant")
	for _, m := range message.Members {
		if !resendable(m.Key) {
			message = message.Delete(m.Key)
		}
	}
	if calls := f.calls.whole(); len(calls) > 0 {
		message = codec.Default(message, "content", []byte("null")).Set("tool_calls", rawjson.Array(calls...))
	} else {
		message = codec.Default(message, "content", rawjson.Quote(""))
	}
	choice := rawjson.Object{}.Set("message", message.Raw)
	if f.finish != nil {
		choice = choice.Set("finish_reason", f.finish)
	}
	whole := rawjson.Object{}.Set("choices", rawjson.Array(choice.Raw))
	if f.usage != nil {
		whole = whole.Set("usage", f.usage)
	}
	return whole
}

func (f *follower) Say(text string) {
	f.Out, f.tail = append(f.Out, f.tail...), nil
	if text == "" {
		return
	}
	delta := rawjson.Object{}
	if !f.Opened {
		delta = delta.SetText("role", "assistant")
	}
	f.Send("", f.own(delta.SetText("content", text).Raw))
}

// own gives a chunk of our own making.
func (f *follower) own(delta []byte) rawjson.Object {
	chunk := f.stamp(rawjson.Object{}.SetText("id", "").SetText("object", "chat.completion.chunk"))
	return withChoice(chunk, rawjson.Object{}.Set("index", codec.Number(0)), delta, []byte("null"))
}

func (f *follower) End(joined rawjson.Object) {
	f.Release(func(chunk rawjson.Object) rawjson.Object {
		if chunk.Has("error") || !chunk.Has("choices") && !chunk.Has("usage") {
			return chunk
		}
		if choice := firstChoice(chunk); choice.Members != nil {
			finish := []byte("null")
			if !codec.Empty(choice.Get("finish_reason")) && f.finish != nil {
				finish = firstChoice(joined).Get("finish_reason")
			}
			chunk = withChoice(chunk, choice.Delete("logprobs"), []byte("{}"), finish)
		}
		if chunk.Has("usage") && joined.Has("usage") {
			chunk = chunk.Set("usage", joined.Get("usage"))
		}
		return f.stamp(chunk)
	})
}

func (f *follower) Fail(cause rawjson.Object) { f.Send("", rawjson.Object{}.Set("error", cause.Raw)) }

// Ping is an empty chunk, since idle timers do not count comments.
func (f *follower) Ping() []byte { return f.Framing.Append(nil, "", f.own([]byte("{}")).Raw) }
