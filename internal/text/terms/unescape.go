package terms

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// Unescape undoes the escapes in text that opens as JSON does, such as a call's
// arguments, so that the word after a "\n" is a word. Other text is unchanged.
func Unescape(text string) string {
	if !escapedJSON(text) {
		return text
	}
	return rawjson.Unescape([]byte(text))
}

// escapedOffset maps an offset in Unescape(text) back to text.
func escapedOffset(text string, offset int) int {
	if !escapedJSON(text) {
		return offset
	}
	return rawjson.EscapedOffset(text, offset)
}

func escapedJSON(text string) bool {
	const space = " \t\r\n"
	text = strings.TrimLeft(text, space)
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	return strings.HasPrefix(strings.TrimLeft(text, space+"{["), `"`) && strings.Contains(text, `\`)
}
