package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Round is one upstream reply. Its messages are whole, hidden calls included, and
// in the form that the provider takes back.
type Round struct {
	Reply
	Error     []byte // the data of an error that came with status 200
	Truncated bool   // the model was stopped, so a call may be partial
}

// A Relay joins one or more rounds into the one reply that the client sees.
//
// For a stream, call [Relay.Begin] and [Relay.Next] for each round, and then
// [Relay.End] or [Relay.Fail]. Otherwise call [Relay.Add] for each, and then
// [Relay.Body]. Only [Relay.Ping] may run at the same time as another method.
type Relay struct {
	format   *Format
	stream   codec.Stream
	follower codec.Follower
	events   codec.EventReader

	overstated int // input tokens

	rounds []rawjson.Object // each as an unstreamed reply
	err    error            // why the round's stream has ended; nil while it is open
	failed []byte           // the latest unstreamed round, if it is an error

	lastOnly bool   // see [Relay.ShowLastRoundOnly]
	waiting  []byte // the round's output, until it is known to be the last
	opened   bool   // the client had had the opening events before that output
}

// NewRelay gives a relay that keeps calls to the tools that hidden names from
// the client. A nil hidden hides nothing.
func NewRelay(f *Format, hidden func(tool string) bool) *Relay {
	r := &Relay{format: f, stream: codec.Stream{Framing: f.Framing, Hidden: hidden}, events: f.Framing.NewReader(), err: io.ErrUnexpectedEOF}
	r.follower = f.Follow(&r.stream)
	return r
}

// ShowLastRoundOnly keeps the earlier rounds' output from the client, for a reply
// whose text must be one JSON value. A stream's output then waits for [Relay.End].
func (r *Relay) ShowLastRoundOnly() { r.lastOnly = true }

// HideUsage says whether to keep back a stream's event that holds only its usage.
func (r *Relay) HideUsage(hide bool) { r.stream.HideUsage = hide }

// Begin starts a round, and forgets what was withheld of the last.
func (r *Relay) Begin(stream io.Reader) {
	r.stop(io.ErrUnexpectedEOF)
	r.stream.Mended = len(r.rounds) > 0
	r.stream.Dropped = r.waiting != nil
	if r.stream.Dropped {
		r.waiting, r.stream.Opened = nil, r.opened
	}
	r.stream.Begin()
	r.follower.Begin()
	r.events.Reset(stream)
	r.err = nil
}

// Next reads one event and gives the bytes to send for it, which are valid until
// the next call. There are none for an event that is withheld: a hidden call, the
// round's closing events or its error. An event that needs no change goes as it came.
//
// Once the round is whole, even if it ended in an error event, Next gives io.EOF.
// If the stream breaks off first, it gives io.ErrUnexpectedEOF or the read error.
// It never gives both bytes and an error.
func (r *Relay) Next() ([]byte, error) {
	s := &r.stream
	s.Out = s.Out[:0]
	if !s.Relayed {
		r.opened = s.Opened
	}
	if r.err == nil {
		r.read()
	}
	if r.lastOnly && s.Relayed {
		r.waiting, s.Out = append(r.waiting, s.Out...), s.Out[:0]
	}
	if len(s.Out) == 0 {
		return nil, r.err
	}
	return s.Out, nil
}

func (r *Relay) read() {
	s := &r.stream
	event, err := r.events.Next()
	body := bytes.TrimSpace(event.Data)
	last := string(body) == "[DONE]"
	if len(body) == 0 || body[0] != '{' || rawjson.Validate(body) != nil {
		body = nil
	}
	// Some servers leave out the blank line after their last event.
	if err == nil || body != nil || last {
		r.follower.Event(event, body)
	}
	if err != nil && len(s.Out) > 0 {
		s.Out = append(s.Out, "\n\n"...)
	}
	switch {
	case s.Done, err != nil && s.Error != nil, errors.Is(err, io.EOF) && s.Complete && (body != nil || len(event.Data) == 0):
		r.stop(io.EOF)
	case errors.Is(err, io.EOF):
		r.stop(io.ErrUnexpectedEOF)
	case err != nil:
		r.stop(err)
	}
}

// stop ends the round, if one is open.
func (r *Relay) stop(cause error) {
	if r.err == nil {
		r.err, r.rounds = cause, append(r.rounds, r.follower.Whole())
	}
}

// Round gives the round that has just ended.
func (r *Relay) Round() Round {
	if len(r.rounds) == 0 {
		return Round{}
	}
	whole := r.rounds[len(r.rounds)-1]
	messages, usage, _ := r.format.Reply(whole)
	return Round{Reply{messages, usage}, r.stream.Error, r.format.Truncated(whole)}
}

// Relayed reports whether the client has had any of this round's output. Opening events and pings are none.
func (r *Relay) Relayed() bool { return r.stream.Relayed && !r.lastOnly }

// Waiting reports whether output is being held back until the reply ends.
func (r *Relay) Waiting() bool { return r.waiting != nil }

// Ping gives a keepalive that the API's clients count. It fits between any two results of Next.
func (r *Relay) Ping() []byte { return r.follower.Ping() }

// End gives the bytes that close the stream, after any notice as visible text.
// For one round with nothing hidden they are those that were withheld. Otherwise
// they are the last round's, with a stop reason and items that fit what the client
// saw, that round's input, and the output of all. If it broke off, they are an error.
func (r *Relay) End(notice string) []byte {
	r.stop(io.ErrUnexpectedEOF)
	if !errors.Is(r.err, io.EOF) {
		return r.Fail(http.StatusBadGateway, []byte(cmp.Or(notice, "the provider's stream broke off")))
	}
	s := &r.stream
	if s.Error != nil && !s.Opened && !s.Relayed { // there is no reply to put it in
		notice = ""
	}
	s.Out, r.waiting = r.waiting, nil
	if notice == "" && !r.differs() {
		s.Release(func(data rawjson.Object) rawjson.Object { return data })
	} else {
		r.follower.Say(notice)
		r.follower.End(r.join(notice))
	}
	return r.take()
}

// Overstate adds so many input tokens to the usage that the client is given.
func (r *Relay) Overstate(tokens int) { r.overstated = tokens }

func (r *Relay) join(notice string) rawjson.Object {
	if r.lastOnly {
		for i := range len(r.rounds) - 1 {
			r.rounds[i] = r.format.UsageOnly(r.rounds[i])
		}
	}
	joined := r.format.Join(&r.stream, r.rounds, notice)
	if r.overstated > 0 {
		for _, path := range r.format.InputCounts {
			joined = codec.Increase(joined, r.overstated, path...)
		}
	}
	return joined
}

// differs reports whether the client's reply is other than one round as it came.
func (r *Relay) differs() bool {
	if r.stream.Mended || len(r.rounds) > 1 || r.overstated > 0 {
		return true
	}
	return r.stream.Hidden != nil && slices.ContainsFunc(Events(r.format, r.Round().Reply), func(ev transcript.Event) bool {
		return ev.Kind == transcript.Call && r.stream.Hidden(ev.Tool)
	})
}

func (r *Relay) take() (out []byte) {
	out, r.stream.Out = r.stream.Out, nil
	return out
}

var errorTypes = map[int]string{
	http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "authentication_error",
	http.StatusForbidden: "permission_error", http.StatusNotFound: "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	529: "overloaded_error",
}

// Fail gives the bytes that close the stream with an error: the provider's if
// body holds one, and else one with body for its message.
func (r *Relay) Fail(status int, body []byte) []byte {
	nested := codec.ErrorIn(body)
	cause := rawjson.AsObject(nested)
	if nested == nil {
		cause = rawjson.AsObject(body)
	}
	if !rawjson.IsString(cause.Get("message")) {
		message := cmp.Or(rawjson.Unquote(nested), string(bytes.TrimSpace(body)), http.StatusText(status))
		cause = rawjson.Object{}.SetText("message", message)
	}
	if kind := cause.Text("type"); kind == "" || kind == "error" {
		cause = cause.SetText("type", cmp.Or(errorTypes[status], "api_error"))
	}
	r.stream.Out, r.waiting = r.waiting, nil
	r.follower.Fail(cause)
	return r.take()
}

// Add takes the body of an unstreamed round, which it goes on sharing. A body
// that holds the provider's error gives a round with Error set.
func (r *Relay) Add(body []byte) (Round, error) {
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return Round{}, fmt.Errorf("%s reply: %w", r.format.Name, err)
	}
	_, usage, ok := r.format.Reply(object)
	switch {
	case object.Has("error"):
		r.failed = body
		return Round{Reply: Reply{Usage: usage}, Error: body}, nil
	case !ok:
		return Round{}, fmt.Errorf("%s reply: it is in another format", r.format.Name)
	}
	r.failed, r.rounds = nil, append(r.rounds, object)
	return r.Round(), nil
}

// Body gives the unstreamed reply, by the rules of [Relay.End]. One round with
// nothing hidden is the bytes that came, and so is an error in the last round.
func (r *Relay) Body(notice string) []byte {
	switch {
	case r.failed != nil || len(r.rounds) == 0:
		return r.failed
	case notice == "" && !r.differs():
		return r.rounds[0].Raw
	}
	return r.join(notice).Raw
}
