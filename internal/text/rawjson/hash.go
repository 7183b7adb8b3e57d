package rawjson

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// Sum is a SHA-256 hash of a value's canonical content. Stored ids derive from
// it, so the way it is computed must never change.
type Sum = [sha256.Size]byte

// Field is a member whose value has been hashed.
type Field struct {
	Key string
	Sum Sum
}

// Hash hashes one value. Key order, white space and the escaping of strings do
// not count; the spelling of numbers does.
func Hash(data []byte) (Sum, error) {
	s := scanner{data: data}
	sum := s.hash()
	return sum, s.finish()
}

// A container hashes the hashes of its children, which keeps the work linear
// however deep the nesting.
func (s *scanner) hash() Sum {
	switch s.peek() {
	case '{':
		var fields []Field
		for more := s.enter('}'); more; more = s.next('}') {
			key := Unquote(s.key())
			fields = append(fields, Field{key, s.hash()})
		}
		return HashObject(fields)
	case '[':
		var sums []Sum
		for more := s.enter(']'); more; more = s.next(']') {
			sums = append(sums, s.hash())
		}
		return HashArray(sums)
	case '"':
		return sha256.Sum256([]byte(`"` + Unquote(s.value())))
	default:
		return sha256.Sum256(s.value())
	}
}

// HashObject gives what [Hash] gives for an object of these fields, and sorts them.
func HashObject(fields []Field) Sum {
	slices.SortStableFunc(fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	buf := append(make([]byte, 0, 256), '{')
	for _, f := range fields {
		buf = binary.AppendUvarint(buf, uint64(len(f.Key)))
		buf = append(append(buf, f.Key...), f.Sum[:]...)
	}
	return sha256.Sum256(buf)
}

// HashArray gives what [Hash] gives for an array whose elements have these sums.
func HashArray(sums []Sum) Sum {
	buf := append(make([]byte, 0, 256), '[')
	for _, sum := range sums {
		buf = append(buf, sum[:]...)
	}
	return sha256.Sum256(buf)
}
