package rawjson

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// Errors for a value of the wrong type.
var (
	ErrNotObject = errors.New("not a JSON object")
	ErrNotArray  = errors.New("not a JSON array")
)

// Member is one name and value of an object.
type Member struct {
	Key   string
	Value []byte

	start, end int // from the key's quote to the end of the value
}

// Object is a JSON object, split into members. The zero value has none. Where a
// key repeats, the last one counts, as it does for providers.
type Object struct {
	Raw     []byte
	Members []Member
}

// ParseObject splits data, which must be exactly one object.
func ParseObject(data []byte) (Object, error) {
	s := scanner{data: data}
	return s.object(nil)
}

// ParseList is [ParseObject] that in the same pass splits the array under key,
// if there is one.
func ParseList(data []byte, key string) (Object, [][]byte, error) {
	return parseList(data, key, (*scanner).elements)
}

func parseList(data []byte, key string, split func(*scanner) [][]byte) (Object, [][]byte, error) {
	var elements [][]byte
	s := &scanner{data: data}
	o, err := s.object(func(k string) bool {
		if k != key {
			return false
		}
		elements = nil
		if s.peek() != '[' {
			return false
		}
		elements = split(s)
		return true
	})
	return o, elements, err
}

// object splits all of the data. If read is set, it is offered each member's
// value, and reports whether it has passed it.
func (s *scanner) object(read func(key string) bool) (Object, error) {
	if s.peek() != '{' {
		return Object{}, ErrNotObject
	}
	// Members gather on the stack and keys share a buffer, to spare allocations.
	members := make([]Member, 0, 20)
	var keys strings.Builder
	for more := s.enter('}'); more; more = s.next('}') {
		s.peek()
		start := s.pos
		key := appendKey(&keys, s.key())
		s.peek()
		from := s.pos
		if read == nil || !read(key) {
			s.value()
		}
		members = append(members, Member{key, s.data[from:s.pos:s.pos], start, s.pos})
	}
	if err := s.finish(); err != nil {
		return Object{}, err
	}
	return Object{s.data, append([]Member{}, members...)}, nil
}

// appendKey is [Unquote] with the text kept in keys.
func appendKey(keys *strings.Builder, quoted []byte) string {
	if !IsString(quoted) || bytes.IndexByte(quoted, '\\') >= 0 {
		return Unquote(quoted)
	}
	if keys.Cap()-keys.Len() < len(quoted) {
		keys.Reset()
		keys.Grow(64)
	}
	start := keys.Len()
	keys.Write(quoted[1 : len(quoted)-1])
	return keys.String()[start:]
}

// AsObject is [ParseObject] for values that were checked with their parent.
// Anything but an object has no members.
func AsObject(value []byte) Object {
	o, _ := ParseObject(value)
	o.Raw = value
	return o
}

// Elements splits data, which must be exactly one array.
func Elements(data []byte) ([][]byte, error) {
	s := scanner{data: data}
	if s.peek() != '[' {
		return nil, ErrNotArray
	}
	elements := s.elements()
	if err := s.finish(); err != nil {
		return nil, err
	}
	return elements, nil
}

func (s *scanner) elements() (elements [][]byte) {
	for more := s.enter(']'); more; more = s.next(']') {
		elements = append(elements, s.value())
	}
	return elements
}

// AsArray is [Elements] for values that were checked with their parent.
// Anything but an array has no elements.
func AsArray(value []byte) [][]byte {
	elements, _ := Elements(value)
	return elements
}

func (o Object) index(key string) int {
	i := len(o.Members) - 1
	for i >= 0 && o.Members[i].Key != key {
		i--
	}
	return i
}

// Get gives the value of key, or nil.
func (o Object) Get(key string) []byte {
	if i := o.index(key); i >= 0 {
		return o.Members[i].Value
	}
	return nil
}

// Has reports whether key has a value other than null.
func (o Object) Has(key string) bool { return !IsNull(o.Get(key)) }

// Text gives the value of key if it is a string, or "".
func (o Object) Text(key string) string { return Unquote(o.Get(key)) }

// Set gives a copy in which key has value, which must be valid JSON. A new key
// goes last. If o is not an object, the copy starts empty.
func (o Object) Set(key string, value []byte) Object {
	members := append(make([]Member, 0, len(o.Members)+1), o.Members...)
	i := o.index(key)
	if i >= 0 {
		m := &members[i]
		from, to := m.end-len(m.Value), m.end
		m.Value, m.end = value, from+len(value)
		return rebuild(slices.Concat(o.Raw[:from], value, o.Raw[to:]), members, i+1, m.end-to)
	}
	head, tail := []byte{'{'}, []byte{'}'}
	if n := len(members); n > 0 {
		end := members[n-1].end
		head, tail = slices.Concat(o.Raw[:end], []byte{','}), o.Raw[end:]
	}
	raw := slices.Concat(head, Quote(key), []byte{':'}, value, tail)
	members = append(members, Member{key, value, len(head), len(raw) - len(tail)})
	return Object{raw, members}
}

// SetText is [Object.Set] for a string.
func (o Object) SetText(key, text string) Object { return o.Set(key, Quote(text)) }

// Delete gives the object without key.
func (o Object) Delete(key string) Object {
	if o.index(key) < 0 {
		return o
	}
	return o.filter(func(k string) bool { return k != key })
}

// Only gives the object without the members that keys does not name.
func (o Object) Only(keys ...string) Object {
	return o.filter(func(k string) bool { return slices.Contains(keys, k) })
}

// filter keeps each chosen member with the separator that came before it.
func (o Object) filter(keep func(key string) bool) Object {
	if len(o.Members) == 0 {
		return o
	}
	raw := append(make([]byte, 0, len(o.Raw)), o.Raw[:o.Members[0].start]...)
	var members []Member
	for i, m := range o.Members {
		if !keep(m.Key) {
			continue
		}
		if len(members) > 0 {
			raw = append(raw, o.Raw[o.Members[i-1].end:m.start]...)
		}
		start := len(raw)
		raw = append(raw, o.Raw[m.start:m.end]...)
		members = append(members, Member{m.Key, m.Value, start, len(raw)})
	}
	return Object{append(raw, o.Raw[o.Members[len(o.Members)-1].end:]...), members}
}

// rebuild moves the members from first on by shift bytes.
func rebuild(raw []byte, members []Member, first, shift int) Object {
	for i := first; i < len(members); i++ {
		members[i].start += shift
		members[i].end += shift
	}
	return Object{raw, members}
}
