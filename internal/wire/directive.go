package wire

import "github.com/tidwall/gjson"

// IsDirective reports whether a message is a system or developer message, or a
// list of tools, without decoding the rest of it.
func IsDirective(message []byte) bool {
	role := gjson.GetBytes(message, "role").Str
	return role == "system" || role == "developer" || role == "" && gjson.GetBytes(message, "type").Str == "additional_tools"
}
