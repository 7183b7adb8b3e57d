package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/unelide/unelide/internal/transcript"
)

const (
	minHoleBytes = 16
	// Each miss scans the rest of the entry, so the search stops after a few.
	maxMisses = 16
)

type hole struct {
	start, end int
	event      int
	style      style
}

// Envelope gives an entry's Raw and Wire, without the stretches that its
// events' texts can give back.
func Envelope(e *transcript.Entry) []byte {
	wireStart := bytes.Index(e.Raw, e.Wire)
	apart := wireStart < 0
	if apart {
		wireStart = len(e.Raw)
	}
	holes := findHoles(e)
	head := []int{len(e.Raw), wireStart, len(e.Wire), len(holes)}
	done, literalBytes := 0, len(e.Raw)
	for _, h := range holes {
		head = append(head, h.start-done, h.event, int(h.style))
		done, literalBytes = h.end, literalBytes-(h.end-h.start)
	}
	out := make([]byte, 0, len(head)*binary.MaxVarintLen32+literalBytes)
	for _, n := range head {
		out = binary.AppendUvarint(out, uint64(n))
	}
	done = 0
	for _, h := range holes {
		out, done = append(out, e.Raw[done:h.start]...), h.end
	}
	out = append(out, e.Raw[done:]...)
	if apart {
		out = append(out, e.Wire...)
	}
	return out
}

// findHoles looks for the texts in order. It finds the last one as often as it
// recurs, since clients keep a display copy after a result.
func findHoles(e *transcript.Entry) []hole {
	var (
		holes        []hole
		written      []byte
		done, misses int
	)
	for i := 0; i < len(e.Events) && misses < maxMisses; i++ {
		text := e.Events[i].Text
		if len(text) < minHoleBytes || len(text) > len(e.Raw)-done {
			continue
		}
		before := len(holes)
		written = make([]byte, 0, len(text)+len(text)/8)
		for _, s := range [...]style{minimal, verbatim, htmlSafe, ascii} {
			written = s.append(written[:0], text)
			for len(holes) == before || i == len(e.Events)-1 {
				at := bytes.Index(e.Raw[done:], written)
				if at < 0 {
					break
				}
				holes = append(holes, hole{done + at, done + at + len(written), i, s})
				done += at + len(written)
			}
			if len(holes) > before {
				break
			}
		}
		if len(holes) == before {
			misses++
		}
	}
	return holes
}

var errEnvelope = fmt.Errorf("%w: an envelope does not fit its texts", ErrDamaged)

// Restore sets an entry's Raw and Wire from its envelope and its events' texts.
func Restore(e *transcript.Entry, envelope []byte) error {
	rest, ok := envelope, true
	next := func(limit int) int {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n >= uint64(limit) {
			ok = false
			return 0
		}
		rest = rest[size:]
		return int(n)
	}
	size := next(maxUnpackedBytes)
	wireStart, wireSize := next(size+1), next(maxUnpackedBytes)
	holes := make([]hole, next(len(rest)))
	textBytes := 0
	for i := range holes {
		holes[i] = hole{start: next(len(rest)), event: next(len(e.Events)), style: style(next(int(styles)))}
	}
	for i := range e.Events {
		textBytes += len(e.Events[i].Text)
	}
	if !ok {
		return errEnvelope
	}

	// A damaged size must not decide how much is allocated.
	raw := make([]byte, 0, min(size, len(rest)+3*textBytes))
	for _, h := range holes {
		if h.start > len(rest) || len(raw) > size {
			return errEnvelope
		}
		raw, rest = h.style.append(append(raw, rest[:h.start]...), e.Events[h.event].Text), rest[h.start:]
	}
	raw = append(raw, rest...)
	wireEnd := wireStart + wireSize
	if len(raw) != max(size, wireEnd) {
		return errEnvelope
	}
	e.Raw, e.Wire = span(raw, 0, size), span(raw, wireStart, wireEnd)
	return nil
}

func span(b []byte, start, end int) []byte {
	if start == end {
		return nil
	}
	return b[start:end:end]
}
