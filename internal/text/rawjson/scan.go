// Package rawjson reads and edits JSON without decoding it. Values are
// sub-slices of the input, and an edit leaves every other byte alone, because a
// provider's prompt cache and signatures depend on those bytes.
//
// Start from [ParseObject] or [Elements]. Both check all of their input.
package rawjson

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 1000

// The reasons why input is refused. Errors add the byte offset, never the text.
var (
	ErrSyntax    = errors.New("invalid JSON")
	ErrTruncated = errors.New("truncated JSON")
	ErrDepth     = fmt.Errorf("JSON nested deeper than %d levels", MaxDepth)
)

// Validate reports why data is not exactly one JSON value.
func Validate(data []byte) error {
	s := scanner{data: data}
	s.value()
	return s.finish()
}

// A scanner stops at its first error, so callers check once, at the end.
type scanner struct {
	data  []byte
	pos   int
	depth int
	err   error
}

func (s *scanner) fail(cause error) {
	if s.err != nil {
		return
	}
	if s.pos >= len(s.data) {
		cause, s.pos = ErrTruncated, len(s.data)
	}
	s.err = fmt.Errorf("%w at byte %d", cause, s.pos)
	s.pos = len(s.data)
}

func (s *scanner) finish() error {
	if s.peek(); s.pos < len(s.data) {
		s.fail(ErrSyntax)
	}
	return s.err
}

// peek skips white space and gives the next byte, or zero at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) accept(c byte) bool {
	ok := s.pos < len(s.data) && s.data[s.pos] == c
	if ok {
		s.pos++
	}
	return ok
}

func (s *scanner) expect(c byte) {
	if s.peek(); !s.accept(c) {
		s.fail(ErrSyntax)
	}
}

// enter opens an array or object and reports whether it holds anything.
func (s *scanner) enter(closer byte) bool {
	if s.depth++; s.depth > MaxDepth {
		s.fail(ErrDepth)
		return false
	}
	s.pos++
	return s.peek() != closer || s.next(closer)
}

// next passes a comma and reports true, or closes the array or object.
func (s *scanner) next(closer byte) bool {
	if s.peek() == ',' {
		s.pos++
		return true
	}
	s.expect(closer)
	s.depth--
	return false
}

// key reads a member's name, still quoted, and its colon.
func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.fail(ErrSyntax)
		return nil
	}
	start := s.pos
	s.string()
	key := s.data[start:s.pos]
	s.expect(':')
	return key
}

// value skips one value and gives its bytes. They have no spare capacity, so
// appending to them cannot damage the input.
func (s *scanner) value() []byte {
	c := s.peek()
	start := s.pos
	switch c {
	case '"':
		s.string()
	case '{':
		for more := s.enter('}'); more; more = s.next('}') {
			s.key()
			s.value()
		}
	case '[':
		for more := s.enter(']'); more; more = s.next(']') {
			s.value()
		}
	case 't':
		s.literal("true")
	case 'f':
		s.literal("false")
	case 'n':
		s.literal("null")
	default:
		s.number()
	}
	return s.data[start:s.pos:s.pos]
}

func (s *scanner) literal(word string) {
	for i := range len(word) {
		if !s.accept(word[i]) {
			s.fail(ErrSyntax)
		}
	}
}

func (s *scanner) number() {
	s.accept('-')
	if !s.accept('0') {
		s.digits()
	}
	if s.accept('.') {
		s.digits()
	}
	if s.accept('e') || s.accept('E') {
		if !s.accept('+') {
			s.accept('-')
		}
		s.digits()
	}
}

func (s *scanner) digits() {
	start := s.pos
	for s.pos < len(s.data) && s.data[s.pos]-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.fail(ErrSyntax)
	}
}

func (s *scanner) string() {
	data, i := s.data, s.pos+1
	for {
		i = plainEnd(data, i)
		if i+1 >= len(data) || data[i] != '\\' {
			break
		}
		if unescaped[data[i+1]] != 0 {
			i += 2
		} else if _, ok := codeUnit(data[i:]); ok {
			i += unitLen
		} else {
			break
		}
	}
	s.pos = i
	if s.accept('"') {
		return
	}
	if len(data)-i < unitLen && i < len(data) && data[i] == '\\' {
		s.pos = len(data) // cut off inside an escape
	}
	s.fail(ErrSyntax)
}

// plainEnd finds the next quote, backslash or control character. Most of a
// history is string content, so it tests eight bytes at a time.
func plainEnd(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for rest := data[i:]; len(rest) > 8; rest, i = rest[8:], i+8 {
		w := binary.LittleEndian.Uint64(rest)
		// Flipping one bit swaps the quote with the space, next to the control characters.
		found := ((w ^ ones*('"'^' ') - ones*(' '+1)) | (w ^ ones*'\\' - ones)) &^ w & highs
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}
