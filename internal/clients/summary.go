package clients

import (
	"slices"
	"strings"
)

// SummarySource gives the session whose transcript a client's summary names as
// the place to read the rest, or "".
func SummarySource(summary string) string {
	const label = "read the full transcript at: "
	at := strings.LastIndex(summary, label)
	if at < 0 {
		return ""
	}
	path, _, ok := strings.Cut(firstLine(summary[at+len(label):]), ".jsonl")
	if !ok {
		return ""
	}
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

// IsAgent reports whether name is that of a client in the table.
func IsAgent(name string) bool {
	return slices.ContainsFunc(All, func(c Client) bool { return c.Agent == name })
}
