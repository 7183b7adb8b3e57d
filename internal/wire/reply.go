package wire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// Reply is what a model answered.
type Reply struct {
	Messages [][]byte // the assistant's messages or items, which Decode reads
	Usage    transcript.Usage
}

// ReadReply reads the body of an unstreamed reply, which the messages may share.
func ReadReply(api transcript.API, body []byte) (Reply, error) {
	f, err := Lookup(api)
	if err != nil {
		return Reply{}, err
	}
	object, err := rawjson.ParseObject(body)
	if err != nil {
		return Reply{}, fmt.Errorf("%s reply: %w", api, err)
	}
	messages, usage, ok := f.Reply(object)
	if !ok || object.Has("error") {
		return Reply{}, fmt.Errorf("%s reply: it holds an error, or is in another format", api)
	}
	return Reply{messages, usage}, nil
}

// Unwrap reads a value that is either one message or a whole reply, and refuses
// one that api cannot hold.
func Unwrap(api transcript.API, value []byte) (Reply, error) {
	f, err := Lookup(api)
	if err != nil {
		return Reply{}, err
	}
	object, err := rawjson.ParseObject(value)
	if err != nil {
		return Reply{}, err
	}
	role, kind := object.Text("role"), object.Text("type")
	if slices.ContainsFunc(formats, func(other *Format) bool { return (other == f || role == "") && other.IsReply(object) }) {
		return ReadReply(api, value)
	}
	for _, other := range formats {
		if other.Claims(object) && !f.Claims(object) {
			return Reply{}, fmt.Errorf("it is in the %s format, not %s", other.Name, api)
		}
	}
	switch {
	case f.OwnRoles && !f.Claims(object):
		return Reply{}, fmt.Errorf("it is not a %s message", api)
	case !f.OwnRoles && role != "user" && codec.Role(role) == transcript.User && (!f.TypedItems || kind == ""):
		return Reply{}, errors.New("it has no known role")
	}
	return Reply{Messages: [][]byte{value}}, nil
}

// Events gives what a reply in format f says and calls, in order.
func Events(f *Format, reply Reply) (events []transcript.Event) {
	for _, message := range reply.Messages {
		for _, part := range read(f, message).Parts {
			events = append(events, part.Event)
		}
	}
	return events
}

// Say writes text as an assistant message in the request's format.
func (r *Request) Say(text string) []byte { return r.format.Say(transcript.Assistant, text) }

// Answer writes the results of one reply's calls as messages in the request's format.
func (r *Request) Answer(results ...Result) [][]byte {
	if len(results) == 0 {
		return nil
	}
	return r.format.Answer(results)
}

// AnswerCall is [Request.Answer] for one call, given the message that holds it.
// It reports false for a kind of call that text cannot answer.
func (r *Request) AnswerCall(message []byte, result Result) ([]byte, bool) {
	return r.format.FitAnswer(r.Answer(result)[0], message)
}

// Continue gives the next request of a tool loop that [Convert] began: this
// one, then the reply, then the results of its calls.
func (r *Request) Continue(reply Reply, results []Result) *Request {
	results = slices.Clone(results)
	for _, ev := range Events(r.format, reply) {
		unnamed := func(result Result) bool { return result.CallID == ev.CallID && result.Tool == "" }
		if i := slices.IndexFunc(results, unnamed); i >= 0 && ev.Kind == transcript.Call {
			results[i].Tool = ev.Tool
		}
	}
	return r.With(slices.Concat(r.Messages, r.format.Resendable(reply.Messages), r.Answer(results...)))
}
