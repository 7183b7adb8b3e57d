// Package sse reads and writes server-sent events, and keeps their bytes.
package sse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// MaxEventBytes bounds one event.
const MaxEventBytes = 64 << 20

const minReadBytes = 4 << 10

// ErrTooLarge is the error for an event past [MaxEventBytes].
var ErrTooLarge = fmt.Errorf("stream event is larger than %d MiB", MaxEventBytes>>20)

// Event is all the lines up to and including a blank one. A comment has only Raw.
type Event struct {
	Raw, Name, Data []byte
}

// Clone gives a copy that outlives the next read.
func (e Event) Clone() Event {
	return Event{bytes.Clone(e.Raw), bytes.Clone(e.Name), bytes.Clone(e.Data)}
}

// Append writes an event whose data is JSON, on one line. The name may be empty.
func Append(out []byte, name string, data []byte) []byte {
	if name != "" {
		out = append(append(append(out, "event: "...), name...), '\n')
	}
	out = append(out, "data: "...)
	for _, c := range data {
		if c != '\n' && c != '\r' {
			out = append(out, c)
		}
	}
	return append(out, "\n\n"...)
}

// Reader cuts a stream into events. Lines end in LF or CRLF.
type Reader struct {
	source io.Reader
	err    error
	buf    []byte
	start  int    // of the next event in buf
	joined []byte // data that spans lines
}

// Reset starts on a new stream.
func (r *Reader) Reset(source io.Reader) { *r = Reader{source: source, buf: r.buf[:0]} }

// Next gives an event as soon as it is whole. It is valid until the next call.
// With io.EOF comes whatever the stream left unfinished.
func (r *Reader) Next() (Event, error) {
	size, lineStart := 0, 0
	for {
		pending := r.buf[r.start:]
		i := bytes.IndexByte(pending[size:], '\n')
		size += i + 1
		if i < 0 {
			size = len(pending)
		}
		switch {
		case size > MaxEventBytes:
			return Event{}, ErrTooLarge
		case i >= 0 && len(trimEnd(pending[lineStart:size])) == 0:
			return r.take(size), nil
		case i >= 0:
			lineStart = size
		case errors.Is(r.err, io.EOF):
			return r.take(size), io.EOF
		case r.err != nil:
			return Event{}, r.err
		default:
			r.fill()
		}
	}
}

func (r *Reader) fill() {
	if r.start > 0 {
		r.buf, r.start = r.buf[:copy(r.buf, r.buf[r.start:])], 0
	}
	if cap(r.buf)-len(r.buf) < minReadBytes {
		r.buf = slices.Grow(r.buf, max(len(r.buf), 2*minReadBytes))
	}
	var n int
	n, r.err = r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
}

func (r *Reader) take(size int) Event {
	event := Event{Raw: r.buf[r.start : r.start+size]}
	r.start, r.joined = r.start+size, r.joined[:0]
	// The protocol allows a leading mark. The bytes are relayed, so they are not decoded.
	for line := range bytes.Lines(bytes.TrimPrefix(event.Raw, []byte("\ufeff"))) {
		field, value, _ := bytes.Cut(trimEnd(line), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			event.Name = value
		case "error": // as older builds of llama.cpp write one
			event.Name, event.Data = field, value
		case "data":
			event.Data = r.join(event.Data, value)
		}
	}
	return event
}

func (r *Reader) join(data, line []byte) []byte {
	if data == nil {
		return line
	}
	if len(r.joined) == 0 {
		r.joined = append(r.joined, data...)
	}
	r.joined = append(append(r.joined, '\n'), line...)
	return r.joined
}

func trimEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}
