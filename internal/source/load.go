package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	// maxRecordBytes bounds a line and a record.
	maxRecordBytes = 256 << 20
	// chunkBytes is how much is read between checks on the input.
	chunkBytes = 1 << 20
	// trustedBytes is the most room that is made before the input has been judged.
	trustedBytes = 16 << 20
)

func errTooLong(line int) error {
	return fmt.Errorf("line %d: %w: a line or record may hold %d MiB", line, ErrLimit, maxRecordBytes>>20)
}

// load reads all of r. It gives up early on a line past the limit and on what
// is plainly no transcript, so that a wrong file or an endless stream costs little.
func load(r io.Reader) ([]byte, error) {
	size := sizeOf(r)
	data := make([]byte, 0, min(size, trustedBytes)+bytes.MinRead)
	lineStart, probed := 0, false
	for {
		if len(data) == cap(data) {
			data = slices.Grow(data, growth(len(data), size))
		}
		from := len(data)
		n, err := r.Read(data[from:min(cap(data), from+chunkBytes)])
		data = data[:from+n]
		if i := bytes.LastIndexByte(data[from:], '\n'); i >= 0 {
			lineStart = from + i + 1
		}
		if len(data)-lineStart > maxRecordBytes {
			return nil, errTooLong(1 + bytes.Count(data[:lineStart], newline))
		}
		if !probed && len(data) >= chunkBytes {
			probed = true
			if err := probe(textutil.Decode(data)); err != nil {
				return nil, err
			}
		}
		if errors.Is(err, io.EOF) {
			return data, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// growth is how much room to add to a full buffer. It goes straight to the
// expected size, but never further than is needed to find a line too long.
func growth(have, size int) int {
	if size > have {
		return min(size-have, max(have, maxRecordBytes)) + bytes.MinRead
	}
	return have
}

// sizeOf gives the number of bytes that r says it holds, or 0.
func sizeOf(r io.Reader) int {
	switch r := r.(type) {
	case interface{ Len() int }:
		return r.Len()
	case fs.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return int(info.Size())
		}
	}
	return 0
}

// probe judges a long input by its start.
func probe(head []byte) error {
	switch {
	case bytes.HasPrefix(head[skipSpace(head, 0):], []byte(`{"`)), bytes.Contains(head, []byte("\n{\"")):
		return nil
	case isZstd(head):
		return nil // its text is judged when it is expanded
	case isBinary(head):
		return ErrBinary
	case !bytes.Contains(head, []byte("{")):
		return fmt.Errorf("%w: it is not JSON", ErrNotRecognised)
	}
	return nil
}

// isBinary reports whether text starts with control characters that no text file holds.
func isBinary(text []byte) bool {
	return bytes.ContainsAny(text[:min(len(text), 8<<10)], "\x00\x01\x02\x03\x04\x05\x06")
}
