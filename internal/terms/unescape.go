package terms

import (
	"strings"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/rawjson"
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

// escape reads the escape that s starts with, and always gives a valid rune.
func escape(s string) (r rune, size int) {
	if r, size = rawjson.Escape(s); !utf8.ValidRune(r) {
		r = utf8.RuneError
	}
	return r, size
}
