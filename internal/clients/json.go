package clients

import (
	"strings"

	"github.com/tidwall/gjson"
)

// object parses text if it is a JSON object. It does not validate: arguments
// that were cut off still have their first fields.
func object(text string) gjson.Result {
	text = strings.TrimSpace(text)
	if hasPrefix(text, "{") {
		return gjson.Parse(text)
	}
	return gjson.Result{}
}

// field gives the first of the named fields that is set.
func field(doc gjson.Result, names ...string) gjson.Result {
	for _, name := range names {
		if value := doc.Get(name); value.Type != gjson.Null && value.Raw != `""` {
			return value
		}
	}
	return gjson.Result{}
}

// stringsOf gives the items of an array, or a lone value, as text.
func stringsOf(value gjson.Result) []string {
	var out []string
	for _, item := range value.Array() {
		out = append(out, item.String())
	}
	return out
}
