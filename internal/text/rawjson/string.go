package rawjson

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const unitLen = len(`\u0000`)

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// IsString reports whether value is a string.
func IsString(value []byte) bool { return len(value) >= 2 && value[0] == '"' }

// IsNull reports whether value is null or absent.
func IsNull(value []byte) bool { return len(value) == 0 || value[0] == 'n' }

// Unquote gives the text of a string, and "" for any other value. Half of a
// surrogate pair becomes U+FFFD.
func Unquote(value []byte) string {
	if !IsString(value) {
		return ""
	}
	return Unescape(value[1 : len(value)-1])
}

// Unescape decodes the escapes in any text, as [Unquote] does in a string.
func Unescape(text []byte) string {
	i := bytes.IndexByte(text, '\\')
	if i < 0 {
		return string(text)
	}
	var out strings.Builder
	out.Grow(len(text))
	for ; i >= 0; i = bytes.IndexByte(text, '\\') {
		out.Write(text[:i])
		if i+1 < len(text) && unescaped[text[i+1]] != 0 {
			out.WriteByte(unescaped[text[i+1]])
			text = text[i+2:]
			continue
		}
		r, n := Escape(text[i:])
		out.WriteRune(r)
		text = text[i+n:]
	}
	out.Write(text)
	return out.String()
}

// EscapedOffset maps an offset in what [Unescape] gives for text back to text.
func EscapedOffset(text string, offset int) int {
	i := 0
	for offset > 0 {
		in, out := 1, 1
		if text[i] == '\\' {
			r, n := Escape(text[i:])
			in, out = n, len(string(r))
		}
		i, offset = i+in, offset-out
	}
	return i
}

// Escape decodes the escape that opens b. A bad one is just a backslash. Half of
// a surrogate pair is given as it is, and is not a valid rune.
func Escape[T string | []byte](b T) (r rune, size int) {
	if len(b) > 1 && unescaped[b[1]] != 0 {
		return rune(unescaped[b[1]]), 2
	}
	r, ok := codeUnit(b)
	if !ok {
		return '\\', 1
	}
	if low, ok := codeUnit(b[unitLen:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unitLen
		}
	}
	return r, unitLen
}

func codeUnit[T string | []byte](b T) (rune, bool) {
	if len(b) < unitLen || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], []byte(b[2:unitLen]))
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

// Quote gives text as a JSON string. It escapes only what JSON requires, and
// writes U+FFFD for invalid UTF-8.
func Quote(text string) []byte {
	if !utf8.ValidString(text) { // which is much faster than mending
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	out := append(make([]byte, 0, len(text)+len(text)/16+2), '"')
	for rest := []byte(text); ; {
		i := plainEnd(rest, 0)
		out = append(out, rest[:i]...)
		if i == len(rest) {
			return append(out, '"')
		}
		if k := strings.IndexByte("\n\"\\\t\r", rest[i]); k >= 0 {
			out = append(out, '\\', `n"\tr`[k])
		} else {
			out = hex.AppendEncode(append(out, `\u00`...), rest[i:i+1])
		}
		rest = rest[i+1:]
	}
}

// ValidUnicode gives value with U+FFFD in place of invalid UTF-8 and of halves
// of surrogate pairs. Clients leave those when they cut text, and providers
// refuse them.
func ValidUnicode(value []byte) []byte {
	value = bytes.ToValidUTF8(value, []byte("\ufffd"))
	for rest := value; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return value
		}
		r, n := Escape(rest[i:])
		if !utf8.ValidRune(r) {
			copy(rest[i:], `\ufffd`)
		}
		rest = rest[i+n:]
	}
}
