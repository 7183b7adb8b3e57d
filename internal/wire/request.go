package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Request is a body cut into its parts, which share its bytes. Get one from [Split].
type Request struct {
	codec.Request
	API  transcript.API
	Body []byte // nil in a request that [Request.With] made: see [Request.Bytes]

	// Written, if it is set, spares a splice from writing again the records and edits that the last one wrote.
	Written *Written

	format *Format
	client *Request // the request as it was split, unless tools were added since
	own    [][]byte // the messages as they were split
}

// Split checks that body is JSON and finds its messages.
func Split(api transcript.API, body []byte) (*Request, error) {
	f, err := Lookup(api)
	if err != nil {
		return nil, err
	}
	return SplitAt(f, "", body)
}

// SplitAt is [Split] for a body sent to a URL with this path, which may hold the
// model and the streaming flag.
func SplitAt(f *Format, path string, body []byte) (*Request, error) {
	parsed, err := f.Parse(path, body)
	if errors.Is(err, codec.ErrNoList) {
		return nil, fmt.Errorf("%s request %w", f.Name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s request: %w", f.Name, err)
	}
	r := &Request{Request: parsed, API: f.Name, Body: body, format: f, own: parsed.Messages}
	r.client = r
	return r, nil
}

// Blank is [Split] for a request that may lack its list of messages.
func Blank(api transcript.API, body []byte) (*Request, error) {
	f, err := Lookup(api)
	if err != nil {
		return nil, err
	}
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return nil, err
	}
	if rawjson.IsNull(f.List(object)) {
		body = f.WithList(object, nil)
	}
	return SplitAt(f, "", body)
}

// Frame gives the body with an empty message list.
func (r *Request) Frame() []byte {
	if r.Body == nil {
		return r.Object.Raw
	}
	return r.format.WithList(r.Object, nil)
}

// With gives the request with exactly these messages, and with tools after its
// own. A name that it already defines keeps its definition. The messages must be
// valid JSON: they are shared, and neither copied nor read.
func (r *Request) With(messages [][]byte, tools ...Tool) *Request {
	next := *r
	next.Body, next.Sums, next.Messages = nil, nil, messages
	if r.Body != nil {
		next.Object = rawjson.AsObject(r.Frame())
	}
	if len(tools) > 0 && r.format.AddTools(&next.Request, tools) {
		next.client = nil
	}
	return &next
}

// Bytes gives the whole body, which is the one that came if nothing differs.
func (r *Request) Bytes() []byte { return r.body(r.Messages) }

func (r *Request) body(messages [][]byte) []byte {
	if r.client != nil && r.owns(messages) {
		return r.client.Body
	}
	return r.format.WithList(r.Object, messages)
}

// owns reports whether messages is the list that the client sent.
func (r *Request) owns(messages [][]byte) bool { return slices.EqualFunc(messages, r.own, bytes.Equal) }

// Stream reports whether the request asks for a streamed reply.
func (r *Request) Stream() bool { return r.Streamed }

// Chained reports whether the request adds to a history that the provider holds.
func (r *Request) Chained() bool { return r.format.Chained(r.Object) }

// HeldByProvider reports whether the provider holds some of the history or will
// hold the reply, so that we cannot see all of the conversation.
func (r *Request) HeldByProvider() bool { return r.format.HeldByProvider(&r.Request) }

// ToolNames names the tools that the request defines, wherever it defines them.
func (r *Request) ToolNames() []string { return r.format.ToolNames(&r.Request) }

// TakesTools reports whether our tools can join the request's own.
func (r *Request) TakesTools() bool { return r.format.TakesTools(&r.Request) }

// ToolChoice says which tools the model may call, and whether it must.
func (r *Request) ToolChoice() codec.ToolChoice { return r.format.ToolChoice(&r.Request) }

// WantsJSON reports whether the reply's text must be one JSON value.
func (r *Request) WantsJSON() bool { return r.format.WantsJSON(&r.Request) }

// AskUsage makes a request from [Request.With] ask for its stream's usage, and
// reports whether that changed it.
func (r *Request) AskUsage() bool {
	asked := r.format.AskUsage(&r.Request)
	if asked {
		r.client = nil
	}
	return asked
}

// ThinkingRule gives the rule for the request's model and settings.
func (r *Request) ThinkingRule() transcript.ThinkingRule { return r.format.ThinkingRule(&r.Request) }

// CacheLifetime gives how long the provider keeps the request's history cached while it is unused.
func (r *Request) CacheLifetime() time.Duration { return r.format.CacheLifetime(&r.Request) }

// StrictestThinkingRule gives a rule that is safe for any model of the request's format.
func (r *Request) StrictestThinkingRule() transcript.ThinkingRule { return r.format.StrictestThinking }

// Directives counts the leading messages that belong to the prompt and not to the history.
func (r *Request) Directives() (n int) {
	for n < len(r.Messages) && r.format.IsDirective(r.Messages[n]) {
		n++
	}
	return n
}

// TiesThinking reports whether thinking is valid only before the item that first followed it.
func (r *Request) TiesThinking() bool { return r.format.Rules.TiedThinking }

// Mendable gives the refusal without the faults that the request's format has no remedy for.
func (r *Request) Mendable(refusal Refusal) Refusal {
	refusal.Thinking = refusal.Thinking && (r.format.StrictestThinking != transcript.FreeThinking || r.TiesThinking())
	refusal.Alternation = refusal.Alternation && r.format.Rules.AlternatingRoles
	return refusal
}

// Alternate gives a body made from this request with its roles alternating, for
// templates that demand it. With nothing to merge it gives body itself.
func (r *Request) Alternate(body []byte) []byte {
	r, err := SplitAt(r.format, r.Path, body)
	if err != nil {
		return body
	}
	return r.body(present(r.format.Alternate(r.Messages)))
}

// Question gives the path and body of a request that asks model one thing. It
// streams if this request does, since some logins allow nothing else.
func (r *Request) Question(model, text string, answerTokens int) (path string, body []byte) {
	f, q := r.format, codec.Request{Path: r.Path}
	f.SetModel(&q, model)
	frame := f.Start(q.Object, answerTokens)
	for _, key := range []string{"stream", "stream_options", "project"} {
		if r.Object.Has(key) {
			frame = frame.Set(key, r.Object.Get(key))
		}
	}
	return q.Path, f.WithList(frame, [][]byte{f.Say(transcript.User, text)})
}
