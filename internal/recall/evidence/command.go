package evidence

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var (
	// temporary starts a word, since a project may have a folder named tmp.
	temporary = textutil.Pattern(`(?i)(^|[\s"'=<>(:@])(?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders|\$\{?TMPDIR\}?|[a-z]:[\\/]\S*[\\/]Temp)[\\/][^\s"';|&)]*`)
	pager     = textutil.Pattern(`(?: ?\| ?(?:head|tail|cat)(?: -n)?(?: -?\d+)?)+$`)
	worktree  = textutil.Pattern(`^(?:\.\w+/)?\.?worktrees/[^/]+/?`)
	// lookup only reads, and fails whenever it finds nothing.
	lookup  = textutil.Pattern(`^(?:cd \S+ && )?(?:rg|grep|ls|cat|sed -n|find|which|command -v|test|git (?:grep|check-ignore)) `)
	trouble = textutil.Pattern(`(?m)^\W*(?:(?i:error|fatal)(?:\[\w+\])?:|FAIL|panic:|Traceback|npm (?:ERR!|error)|ELIFECYCLE|make.*\*\*\*)|: error\b|\b[1-9]\d* (?:failed|failing)\b`)
)

// noise is what differs between two runs of one command.
var noise = []struct {
	pattern func() *regexp.Regexp
	with    string
}{
	{temporary, "${1}<tmp>"},
	{textutil.Pattern(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "<id>"},
	{textutil.Pattern(`\b\d{4}-?\d\d-?\d\d[T_-]\d\d[:-]?\d\d(?:[:-]?\d\d)?(?:\.\d+)?Z?`), "<time>"},
	{textutil.Pattern(` ?\b2>(?:&1|/dev/null)`), ""},
	{pager, ""},
	{textutil.Pattern(`^timeout \d+\w? `), ""},
}

// local spells a command as it would be typed at the top of the repository. A
// folder elsewhere is taken for another clone's top.
func local(action clients.Action, top string) string {
	arg, folder := action.Arg, action.Folder
	top = strings.TrimRight(top, "/")
	if len(top) > 1 {
		arg, folder = strings.ReplaceAll(arg, top+"/", ""), strings.TrimPrefix(folder, top+"/")
	}
	folder = worktree().ReplaceAllString(path.Clean(folder), "")
	if folder == "" || folder == "." || strings.HasPrefix(folder, "..") || strings.ContainsAny(folder[:1], "/~$") || strings.Contains(folder, ":") {
		return arg
	}
	return "cd " + folder + " && " + arg
}

// masked reports whether a command's success may be only that of its closing
// head or tail, as its output speaks of failure.
func masked(action clients.Action, output string) bool {
	return pager().MatchString(action.Arg) && !strings.Contains(action.Arg, "pipefail") && trouble().MatchString(output)
}

// signature is what two runs of a local command have in common.
func signature(arg string) string {
	for _, n := range noise {
		arg = n.pattern().ReplaceAllString(arg, n.with)
	}
	return strings.TrimSpace(arg)
}

// typed reads a command as a shell tool's call would be read.
func typed(command string) clients.Action {
	arguments, _ := json.Marshal(struct { // a string cannot fail
		Command string `json:"command"`
	}{command})
	return clients.Describe(&transcript.Event{Kind: transcript.Call, Tool: "bash", Text: string(arguments)})
}

// Signature gives what a proposed command has in common with earlier runs of it.
func (h *History) Signature(command string) string {
	action := typed(command)
	// The deepest folder that it names is the repository's top.
	top := ""
	for folder := range h.folders {
		if strings.Contains(action.Folder+"/ "+action.Arg, folder+"/") && (len(folder) > len(top) || len(folder) == len(top) && folder < top) {
			top = folder
		}
	}
	return signature(local(action, top))
}

// resembles reports whether a command looks like another try at one that failed.
func resembles(failed, next string) bool {
	const mostWords = 16 // in a longer one, prose outweighs the command
	was, now := strings.Fields(failed), strings.Fields(next)
	if len(was) < 2 || len(was) > mostWords || len(now) > 2*mostWords {
		return false
	}
	kept := 0
	for _, word := range was {
		if slices.Contains(now, word) {
			kept++
		}
	}
	return slices.Contains(now, was[0]) && slices.Contains(now, was[1]) && 4*kept >= 3*len(was)
}
