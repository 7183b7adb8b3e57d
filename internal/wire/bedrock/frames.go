package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/codec"
	"github.com/unelide/unelide/internal/wire/sse"
)

const mediaType = "amazon.eventstream"

// ErrorEvent names the event that stands for an exception, in both framings. Its
// data has a type and a message under "error".
const ErrorEvent = "error"

// Events frames a stream whose payloads are JSON, each under its event's name.
var Events = codec.Framing{MediaType: mediaType, NewReader: func() codec.EventReader { return new(reader) }, Append: appendEvent}

// Chunks frames a stream of a model's own events, each as base64 in a chunk.
var Chunks = codec.Framing{MediaType: mediaType, NewReader: func() codec.EventReader { return &reader{chunked: true} }, Append: appendChunk}

type reader struct {
	chunked bool
	source  bufio.Reader
	decoder eventstream.Decoder
	raw     bytes.Buffer // the frame as it came
}

func (r *reader) Reset(stream io.Reader) { r.source.Reset(stream) }

// Next gives io.EOF only between frames.
func (r *reader) Next() (sse.Event, error) {
	if _, err := r.source.Peek(1); err != nil {
		return sse.Event{}, err
	}
	r.raw.Reset()
	frame, err := r.decoder.Decode(io.TeeReader(io.LimitReader(&r.source, sse.MaxEventBytes), &r.raw), nil)
	switch {
	case err == nil:
		return r.event(frame), nil
	case r.raw.Len() == sse.MaxEventBytes:
		return sse.Event{}, sse.ErrTooLarge
	}
	// The cause may be io.EOF, which must not pass for the stream's end.
	return sse.Event{}, fmt.Errorf("%w in a frame: %s", io.ErrUnexpectedEOF, err.Error())
}

func (r *reader) event(frame eventstream.Message) sse.Event {
	header := func(name string) string {
		text, _ := frame.Headers.Get(name).(eventstream.StringValue)
		return string(text)
	}
	event := sse.Event{Raw: r.raw.Bytes(), Name: []byte(header(":event-type")), Data: frame.Payload}
	switch kind := header(":message-type"); {
	case kind == "exception" || kind == "error":
		payload, _ := rawjson.ParseObject(frame.Payload) // any other payload is the message itself
		cause := codec.Typed(cmp.Or(header(":exception-type"), header(":error-code"))).
			SetText("message", cmp.Or(header(":error-message"), payload.Text("message"), string(frame.Payload)))
		event.Name, event.Data = []byte(ErrorEvent), codec.Typed(ErrorEvent).Set("error", cause.Raw).Raw
	case r.chunked:
		// A chunk that cannot be read has no data, and is relayed as it came.
		payload, _ := rawjson.ParseObject(frame.Payload)
		event.Data, _ = base64.StdEncoding.DecodeString(payload.Text("bytes"))
	}
	return event
}

// exceptions gives Bedrock's names for the types of error that a relay reports.
var exceptions = map[string]string{
	"invalid_request_error": "validationException", "request_too_large": "validationException",
	"authentication_error": "accessDeniedException", "permission_error": "accessDeniedException",
	"rate_limit_error": "throttlingException", "overloaded_error": "serviceUnavailableException",
}

func appendChunk(out []byte, name string, data []byte) []byte {
	if name == ErrorEvent {
		return appendEvent(out, name, data)
	}
	return appendEvent(out, "chunk", rawjson.Object{}.SetText("bytes", base64.StdEncoding.EncodeToString(data)).Raw)
}

func appendEvent(out []byte, name string, data []byte) []byte {
	kind := "event"
	if name == ErrorEvent {
		cause := rawjson.AsObject(codec.ErrorIn(data))
		kind, name, data = "exception", cmp.Or(exceptions[cause.Text("type")], "internalServerException"), cause.Only("message").Raw
	}
	frame := eventstream.Message{Payload: data}
	frame.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	frame.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	frame.Headers.Set(":message-type", eventstream.StringValue(kind))
	buffer := bytes.NewBuffer(out)
	_ = eventstream.NewEncoder().Encode(buffer, frame) // It fails only for a frame of gigabytes.
	return buffer.Bytes()
}
