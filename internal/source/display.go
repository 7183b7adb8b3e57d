package source

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/text/rawjson"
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
			chars += stringChars(value[start+1 : end-1])
		}
		value = value[end:]
	}
}

// stringChars counts the characters between a string's quotes. Display copies
// are large, and need no decoding for that: each escape is one character.
func stringChars(body []byte) int {
	chars := runeCount(body)
	for i := bytes.IndexByte(body, '\\'); i >= 0; i = bytes.IndexByte(body, '\\') {
		_, size := rawjson.Escape(body[i:])
		chars, body = chars-size+1, body[i+size:]
	}
	return chars
}

// runeCount is utf8.RuneCount, which is slow and copies all but ASCII.
func runeCount(text []byte) (n int) {
	for ; len(text) > 0; n++ {
		for len(text) > 8 && binary.LittleEndian.Uint64(text)&0x8080808080808080 == 0 {
			text, n = text[8:], n+8
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return n
}
