package source

import (
	"bytes"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// valueEnd finds where the JSON value at pos ends. It checks only enough to
// stop soon after a record that breaks off; the caller validates the rest.
func valueEnd(text []byte, pos int) (int, error) {
	var open []byte
	var last byte
	for ; pos < len(text); pos++ {
		c := text[pos]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			end, err := stringEnd(text, pos)
			if err != nil || len(open) == 0 {
				return end, err
			}
			pos = end - 1
		case '{', '[':
			if n := len(open); n > 0 && last != ':' && (open[n-1] == '{' || last != '[' && last != ',') {
				return 0, rawjson.ErrSyntax
			}
			open = append(open, c)
			if len(open) > rawjson.MaxDepth {
				return 0, rawjson.ErrDepth
			}
		case '}', ']':
			if len(open) == 0 {
				return 0, rawjson.ErrSyntax
			}
			open = open[:len(open)-1]
			if len(open) == 0 {
				return pos + 1, nil
			}
		default:
			if len(open) == 0 {
				return scalarEnd(text, pos)
			}
		}
		last = c
	}
	return 0, rawjson.ErrTruncated
}

// stringEnd finds the end of the string that opens at pos.
func stringEnd(text []byte, pos int) (int, error) {
	for end := pos + 1; ; end++ {
		i := bytes.IndexByte(text[end:], '"')
		if i < 0 {
			return 0, rawjson.ErrTruncated
		}
		if bytes.IndexByte(text[end:end+i], '\n') >= 0 {
			return 0, rawjson.ErrSyntax
		}
		end += i
		escapes := 0
		for text[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end + 1, nil
		}
	}
}

func scalarEnd(text []byte, pos int) (int, error) {
	n := bytes.IndexAny(text[pos:], ",]} \t\r\n")
	if n < 0 {
		n = len(text) - pos
	}
	return pos + n, rawjson.Validate(text[pos : pos+n])
}
