package codec

import (
	"bytes"
	"strconv"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// A Cursor steps through a valid JSON object or array without allocating, which
// every chunk of a stream would otherwise pay for.
type Cursor struct {
	Key, Value []byte // the key is as written, without its quotes

	rest   []byte
	object bool
}

// Walk starts before the first member or element. Other values have none.
func Walk(value []byte) Cursor {
	value = bytes.TrimSpace(value)
	if len(value) < 2 || value[0] != '{' && value[0] != '[' {
		return Cursor{}
	}
	return Cursor{rest: value[1 : len(value)-1], object: value[0] == '{'}
}

// Next moves on, and reports whether there was more.
func (c *Cursor) Next() bool {
	if c.object {
		c.Key = Inner(c.take())
	}
	c.Value = c.take()
	return len(c.Value) > 0
}

// take cuts what comes before the next colon or comma at this level.
func (c *Cursor) take() []byte {
	rest, depth := c.rest, 0
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '"':
			for i++; i < len(rest) && rest[i] != '"'; i++ {
				if rest[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
			if depth == 0 {
				c.rest = rest[i+1:]
				return bytes.TrimSpace(rest[:i])
			}
		}
	}
	c.rest = nil
	return bytes.TrimSpace(rest)
}

// Peek gives the value at a path of keys, or nil.
func Peek(value []byte, path ...string) []byte {
	for _, key := range path {
		c := Walk(value)
		for value = nil; value == nil && c.Next(); {
			if string(c.Key) == key {
				value = c.Value
			}
		}
	}
	return value
}

// Inner gives a string as it is written, without its quotes, and nil for any other value.
func Inner(value []byte) []byte {
	if !rawjson.IsString(value) {
		return nil
	}
	return value[1 : len(value)-1]
}

// Empty reports whether value is absent, null, or a string, array or object with nothing in it.
func Empty(value []byte) bool {
	c := Walk(value)
	return rawjson.IsNull(value) || string(value) == `""` || (value[0] == '[' || value[0] == '{') && !c.Next()
}

// Index reads an index or a count, and gives -1 for anything else.
func Index(value []byte) int {
	if len(value) == 0 || value[0] < '0' || value[0] > '9' {
		return -1
	}
	n, err := strconv.ParseInt(string(value), 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

// Number writes n.
func Number(n int) []byte { return strconv.AppendInt(nil, int64(n), 10) }
