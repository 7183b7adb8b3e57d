package recall

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"hash/crc32"
	"math"
	"strings"
)

// cursor is a place in an answer. It holds all its state, so it works in any
// process and after a restart. It grants nothing: every use checks scope again.
type cursor struct {
	offset int // bytes of the selected text, or hits
	selection
}

const (
	cursorPrefix = "c-"
	sumBytes     = 2
)

var cursorEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// encode binds the cursor to its subject, a ref or a search. One checksum tells
// a damaged cursor, and another tells one that was made for something else.
func (c cursor) encode(subject string) string {
	var b []byte
	for _, n := range []int{c.offset, c.first, c.last} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	b = append(b, c.pattern...)
	b = append(b, checksum([]byte(subject))...)
	b = append(b, checksum(b)...)
	return cursorPrefix + cursorEncoding.EncodeToString(b)
}

// decodeCursor reads what encode wrote. noun says what kind of thing subject is.
func decodeCursor(text, subject, noun string) (cursor, error) {
	damaged := invalid("cursor", "it is damaged or is not one of ours; copy it whole, or start again without it")
	digits, ok := strings.CutPrefix(strings.TrimSpace(text), cursorPrefix)
	b, err := cursorEncoding.DecodeString(digits)
	if !ok || err != nil || len(b) < 2*sumBytes {
		return cursor{}, damaged
	}
	b, ok = bytes.CutSuffix(b, checksum(b[:len(b)-sumBytes]))
	if !ok {
		return cursor{}, damaged
	}
	b, ok = bytes.CutSuffix(b, checksum([]byte(subject)))
	if !ok {
		return cursor{}, invalid("cursor", "it belongs to another %s", noun)
	}
	var c cursor
	for _, field := range []*int{&c.offset, &c.first, &c.last} {
		n, size := binary.Uvarint(b)
		if size <= 0 || n > math.MaxInt32 {
			return cursor{}, damaged
		}
		*field, b = int(n), b[size:]
	}
	c.pattern = string(b)
	return c, nil
}

func checksum(b []byte) []byte {
	return binary.BigEndian.AppendUint16(nil, uint16(crc32.ChecksumIEEE(b)))
}
