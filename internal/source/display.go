package source

import (
	"bytes"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/rawjson"
)

// displayChars counts the characters in all the strings of a value, keys aside.
func displayChars(value []byte) int {
	chars := 0
	for {
		start := bytes.IndexByte(value, '"')
		if start < 0 {
			return chars
		}
		end, err := stringEnd(value, start)
		if err != nil {
			return chars
		}
		if next := skipSpace(value, end); next == len(value) || value[next] != ':' {
			chars += stringChars(value[start:end])
		}
		value = value[end:]
	}
}

// stringChars counts the characters of a JSON string. Display copies are large
// and seldom need decoding for that: a short escape is two bytes for one character.
func stringChars(quoted []byte) int {
	chars := utf8.RuneCount(quoted) - len(`""`)
	for rest := quoted; ; chars-- {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return chars
		}
		if rest[i+1] == 'u' {
			return utf8.RuneCountInString(rawjson.Unquote(quoted))
		}
		rest = rest[i+2:]
	}
}
