package evidence

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/transcript"
)

// noise is what differs between two runs of one command.
var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?i)(?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|\$\{?TMPDIR\}?|[a-z]:[\\/]\S*[\\/]Temp)[\\/][^\s"';|&)]*`), "<tmp>"},
	{regexp.MustCompile(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "<id>"},
	{regexp.MustCompile(`\b\d{4}-?\d\d-?\d\d[T_-]\d\d[:-]?\d\d(?:[:-]?\d\d)?(?:\.\d+)?Z?`), "<time>"},
	{regexp.MustCompile(` ?\b2>(?:&1|/dev/null)`), ""},
	{regexp.MustCompile(`(?: ?\| ?(?:head|tail|cat)(?: -n)?(?: -?\d+)?)+$`), ""},
	{regexp.MustCompile(`^timeout \d+\w? `), ""},
}

// signature is what two runs of a command have in common.
func signature(arg, folder string) string {
	if folder = strings.TrimRight(folder, "/"); len(folder) > 1 {
		arg = strings.ReplaceAll(arg, folder+"/", "")
	}
	for _, n := range noise {
		arg = n.pattern.ReplaceAllLiteralString(arg, n.with)
	}
	return strings.TrimSpace(arg)
}

// typed reads a command as a shell tool's call would be read.
func typed(command string) client.Action {
	arguments, _ := json.Marshal(struct { // a string cannot fail
		Command string `json:"command"`
	}{command})
	return client.Describe(&transcript.Event{Kind: transcript.Call, Tool: "bash", Text: string(arguments)})
}

// Signature gives what a proposed command has in common with earlier runs of it.
func (h *History) Signature(command string) string {
	action := typed(command)
	sig := signature(action.Arg, action.Folder)
	for folder := range h.folders {
		if other := signature(action.Arg, folder); len(other) < len(sig) || len(other) == len(sig) && other < sig {
			sig = other
		}
	}
	return sig
}
