package codec

import (
	"bytes"
	"io"
	"slices"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/sse"
)

// Framing is how a format cuts a stream into events. Whatever the framing, an
// [sse.Event] holds one: its bytes, its name and its JSON data.
type Framing struct {
	MediaType string // a part of the Content-Type of such a stream
	NewReader func() EventReader
	Append    func(out []byte, name string, data []byte) []byte
}

// An EventReader reads one stream after another, as [sse.Reader] does.
type EventReader interface {
	Reset(stream io.Reader)
	Next() (sse.Event, error)
}

// SSE frames a stream as server-sent events.
var SSE = Framing{MediaType: "event-stream", NewReader: func() EventReader { return new(sse.Reader) }, Append: sse.Append}

// A Follower relays the streams of one format, through the [Stream] it was made with.
type Follower interface {
	// Begin forgets the last round.
	Begin()
	// Event passes on, mends, withholds or drops an event. Body is its data if
	// that is a valid JSON object, and else nil.
	Event(event sse.Event, body []byte)
	// Whole gives the round so far as the body of an unstreamed reply.
	Whole() rawjson.Object
	// Say sends text as the assistant's. It is called before End, even with no text.
	Say(text string)
	// End sends the withheld events, mended to agree with the joined reply.
	End(joined rawjson.Object)
	// Fail sends an error, given as an object with a type and a message.
	Fail(cause rawjson.Object)
	// Ping gives a keepalive. It may be called at the same time as the others.
	Ping() []byte
}

// Stream is what the relays of all formats keep track of.
type Stream struct {
	Framing Framing
	Hidden  func(tool string) bool

	HideUsage bool // we asked for the round's usage, and the client did not

	Out     []byte // what the client is sent next
	Opened  bool   // the client has had the opening events
	Relayed bool   // and some of this round's output
	Dropped bool   // the last round's output was held back, and never sent
	Mended  bool   // what it gets is no longer one upstream reply as it came

	Held     []sse.Event // the round's closing events
	Error    []byte      // the data of its error
	Complete bool        // the round is whole if its stream ends here
	Done     bool        // its last event has come

	shown       int // how many indexes the client has seen
	shownBefore int // and how many it had seen when the round began
}

// Begin starts a round.
func (s *Stream) Begin() {
	s.Held, s.Error, s.Complete, s.Done = nil, nil, false, false
	if !s.Relayed || s.Dropped {
		s.shown = s.shownBefore
	}
	s.shownBefore, s.Relayed = s.shown, false
}

// Hides reports whether a call to the tool with this name, a JSON string, is kept from the client.
func (s *Stream) Hides(name []byte) bool { return s.Hidden != nil && s.Hidden(rawjson.Unquote(name)) }

// Place gives the client's index for the round's next block, item or call, and
// -1 for one that is hidden.
func (s *Stream) Place(index int, hidden bool) int {
	if hidden {
		s.Mended = true
		return -1
	}
	if index < 0 || s.Mended {
		index = s.shown
	}
	s.shown = max(s.shown, index+1)
	return index
}

// Next gives the client's index for something that we add.
func (s *Stream) Next() int { return s.Place(s.shown, false) }

// Pass sends an event as it came, behind any that are withheld.
func (s *Stream) Pass(event sse.Event) {
	if len(s.Held) > 0 {
		s.Hold(event)
	} else {
		s.Out = append(s.Out, event.Raw...)
	}
}

// Send sends an event with this name and data.
func (s *Stream) Send(name string, data rawjson.Object) {
	s.Out = s.Framing.Append(s.Out, name, data.Raw)
}

// Emit sends an event that is named after its type.
func (s *Stream) Emit(data rawjson.Object) { s.Send(data.Text("type"), data) }

// Hold withholds an event until the reply ends.
func (s *Stream) Hold(event sse.Event) { s.Held = append(s.Held, event.Clone()) }

// HoldError withholds the round's error.
func (s *Stream) HoldError(event sse.Event) {
	s.Hold(event)
	if s.Error == nil {
		s.Error = append([]byte{}, event.Data...)
	}
}

// Release sends the withheld events. Mend gives the data that each JSON object is to have.
func (s *Stream) Release(mend func(data rawjson.Object) rawjson.Object) {
	for _, event := range s.Held {
		data, err := rawjson.ParseObject(event.Data)
		if err == nil {
			data = mend(data)
		}
		if err != nil || bytes.Equal(data.Raw, event.Data) {
			s.Out = append(s.Out, event.Raw...)
		} else {
			s.Send(string(event.Name), data)
		}
	}
	s.Held = nil
}

// Overlay gives object with each member of top that is not null.
func Overlay(object rawjson.Object, top []byte) rawjson.Object {
	for _, m := range rawjson.AsObject(top).Members {
		if !rawjson.IsNull(m.Value) {
			object = object.Set(m.Key, bytes.Clone(m.Value))
		}
	}
	return object
}

// SumOutput gives the last round with the output of all rounds in its usage,
// which counts it under key. Input stays the last round's: a client would take
// the sum for the size of its history, and compact it.
func SumOutput(rounds []rawjson.Object, key string) rawjson.Object {
	last := rounds[len(rounds)-1]
	for _, round := range rounds[:len(rounds)-1] {
		output, reasoning := Usage(round, key), []string{"usage", key + "_details", "reasoning_tokens"}
		last = Increase(last, output, "usage", key)
		last = Increase(last, output, "usage", "total_tokens")
		last = Increase(last, Usage(round, reasoning[1:]...), reasoning...)
	}
	return last
}

// Increase adds n to the count at a path of keys, if there is one.
func Increase(object rawjson.Object, n int, path ...string) rawjson.Object {
	value := object.Get(path[0])
	switch {
	case len(path) > 1 && !rawjson.IsNull(value):
		return object.Set(path[0], Increase(rawjson.AsObject(value), n, path[1:]...).Raw)
	case Index(value) >= 0:
		return object.Set(path[0], Number(Index(value)+n))
	}
	return object
}

// Visible gives the elements of the lists, without the calls that hides picks out.
func Visible(rounds []rawjson.Object, key string, hides func(element []byte) bool) (elements [][]byte) {
	for _, round := range rounds {
		elements = append(elements, slices.DeleteFunc(rawjson.AsArray(round.Get(key)), hides)...)
	}
	return elements
}
