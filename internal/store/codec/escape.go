package codec

import (
	"unicode/utf16"
	"unicode/utf8"
)

// style is a way of writing a text inside JSON. Stored envelopes depend on the
// exact output of each, so none may ever change, and none uses a library.
type style uint8

const (
	verbatim style = iota
	minimal        // JavaScript and Rust
	htmlSafe       // Go
	ascii          // Python
	styles
)

var shortEscape = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// mayEscape marks the bytes that can start an escaped character.
var mayEscape = func() (table [styles][256]bool) {
	for b := range 256 {
		always := b < ' ' || b == '"' || b == '\\'
		table[minimal][b] = always
		table[htmlSafe][b] = always || b == '<' || b == '>' || b == '&' || b == 0xe2 // 0xe2 starts U+2028 and U+2029
		table[ascii][b] = always || b >= 0x7f
	}
	return table
}()

func (s style) append(dst []byte, text string) []byte {
	marked, done := &mayEscape[s], 0
	for i := 0; i < len(text); i++ {
		if !marked[text[i]] {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 || s == htmlSafe && size > 1 && r != '\u2028' && r != '\u2029' {
			continue
		}
		dst = append(dst, text[done:i]...)
		done = i + size
		switch {
		case size == 1 && shortEscape[r] != 0:
			dst = append(dst, '\\', shortEscape[r])
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			dst = appendUnit(appendUnit(dst, high), low)
		default:
			dst = appendUnit(dst, r)
		}
		i = done - 1
	}
	return append(dst, text[done:]...)
}

func appendUnit(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
