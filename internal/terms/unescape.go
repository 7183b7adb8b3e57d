package terms

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape undoes the escapes in text that opens as JSON does, such as a call's
// arguments, so that the word after a "\n" is a word. Other text is unchanged.
func Unescape(text string) string {
	if !escapedJSON(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			out.WriteString(text)
			return out.String()
		}
		r, size := escape(text[i:])
		out.WriteString(text[:i])
		out.WriteRune(r)
		text = text[i+size:]
	}
}

// escapedOffset maps an offset in Unescape(text) back to text.
func escapedOffset(text string, offset int) int {
	if !escapedJSON(text) {
		return offset
	}
	i := 0
	for offset > 0 {
		in, out := 1, 1
		if text[i] == '\\' {
			r, size := escape(text[i:])
			in, out = size, utf8.RuneLen(r)
		}
		i, offset = i+in, offset-out
	}
	return i
}

func escapedJSON(text string) bool {
	const space = " \t\r\n"
	text = strings.TrimLeft(text, space)
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	return strings.HasPrefix(strings.TrimLeft(text, space+"{["), `"`) && strings.Contains(text, `\`)
}

// escape reads the escape that s starts with. A bad one is just a backslash.
func escape(s string) (r rune, size int) {
	if len(s) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	r, ok := codeUnit(s)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(s[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6
	}
	return r, 12
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}
