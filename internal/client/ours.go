package client

import "strings"

// Is reports whether tool is the one of ours with that name, under any MCP client's prefix.
func Is(tool, name string) bool {
	prefix, ok := strings.CutSuffix(tool, name)
	return ok && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_.:/-"))
}
