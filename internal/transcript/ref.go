package transcript

import (
	"encoding/base32"
	"encoding/hex"
	"fmt"
	"strings"
)

// ID names an event for good. It hashes the session, the parent and the
// canonical content.
type ID [16]byte

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes the id as hex.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("event id has %d characters, want %d", len(text), hex.EncodedLen(len(id)))
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Ref is the short name of an event, such as r-k3x9q2mf.
type Ref string

const (
	refPrefix = "r-"
	refDigits = 8
	refStep   = 4
	// No i, l, o or u, which readers confuse with other characters.
	refAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

var refEncoding = base32.NewEncoding(refAlphabet).WithPadding(base32.NoPadding)

// Ref gives the event's ref after so many collisions. Each one makes it longer,
// until it spells the whole id.
func (id ID) Ref(collisions int) Ref {
	digits := refEncoding.EncodeToString(id[:])
	return Ref(refPrefix + digits[:min(len(digits), refDigits+refStep*collisions)])
}

// HasRef reports whether ref is the event's after some number of collisions.
func (id ID) HasRef(ref Ref) bool {
	return len(ref) >= len(refPrefix)+refDigits && ref == id.Ref((len(ref)-len(refPrefix)-refDigits+refStep-1)/refStep)
}

// ParseRef reads a ref as people and models copy it: in any case, and with
// spaces, quotes or brackets around it.
func ParseRef(s string) (Ref, bool) {
	s = strings.ToLower(strings.Trim(s, " \t\r\n\"'`[](),.:"))
	digits, ok := strings.CutPrefix(s, refPrefix)
	if !ok || len(digits) < refDigits || len(digits) > refEncoding.EncodedLen(len(ID{})) ||
		strings.Trim(digits, refAlphabet) != "" {
		return "", false
	}
	return Ref(s), true
}
