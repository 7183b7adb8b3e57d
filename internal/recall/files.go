package recall

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// mostFiles bounds how many of one call's files a page describes.
const mostFiles = 8

// fileCopy is a file whose text, or part of it, a call showed or wrote.
type fileCopy struct {
	path   string
	extent string // which part, in words
	edits  int    // since that call
}

func (f fileCopy) String() string {
	since := "no edit of it is recorded since"
	if f.edits > 0 {
		since = "out of date: edited " + textutil.Count(f.edits, "time") + " since"
	}
	return fmt.Sprintf("[file %s: %s; %s]", textutil.Clip(textutil.OneLine(redact.Text(f.path)), 200), f.extent, since)
}

// filesOf describes the files in a call and its result.
func (r Reader) filesOf(ctx context.Context, call, result store.Found) ([]fileCopy, error) {
	var files []fileCopy
	add := func(file, extent string) {
		i := slices.IndexFunc(files, func(f fileCopy) bool { return f.path == file })
		if i >= 0 && files[i].extent != extent {
			files[i].extent = "parts of it"
		} else if i < 0 && file != "" && len(files) < mostFiles {
			files = append(files, fileCopy{path: file, extent: extent})
		}
	}
	for _, op := range clients.FileOps(&call.Event, &result.Event) {
		switch {
		case op.Verb == clients.Wrote:
			add(op.Path, "all of it, as written")
		case op.Verb == clients.Replaced:
			add(op.Path, "only the part that was edited")
		case op.Verb != clients.Saw:
		case len(op.Among) > 0:
			for _, file := range op.Among {
				add(file, "perhaps only part of it")
			}
		case op.Line == 0:
			add(op.Path, "only part of it")
		case op.Line == 1 && op.ToEnd:
			add(op.Path, "all of it")
		default:
			add(op.Path, fmt.Sprintf("a partial read, of its lines %d-%d", op.Line, op.Line+strings.Count(op.Text, "\n")))
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	return files, r.countEdits(ctx, call, files)
}

// countEdits counts the later calls that changed each file. Where the log has
// branched since, it takes the branch with most.
func (r Reader) countEdits(ctx context.Context, call store.Found, files []fileCopy) error {
	editsAt := map[transcript.ID][mostFiles]int{} // for the call's entry and each descendant
	later := map[transcript.ID]*transcript.Event{}
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, call.Session) {
		if err != nil {
			return err
		}
		edits, follows := editsAt[e.Parent]
		if !follows && e.ID != call.Entry {
			continue
		}
		for _, ev := range e.Events {
			if follows && ev.Kind == transcript.Result && later[ev.Call] != nil {
				if err := r.addEdit(ctx, later[ev.Call], &ev, files, &edits); err != nil {
					return err
				}
			} else if follows && ev.Kind == transcript.Call && mentionsAny(ev.Text, files) {
				later[ev.ID] = &ev
			}
			follows = follows || ev.ID == call.ID
		}
		editsAt[e.ID] = edits
		for i := range files {
			files[i].edits = max(files[i].edits, edits[i])
		}
	}
	return nil
}

// addEdit counts a call against each file that it changed, if it may have run and the reader may see it.
func (r Reader) addEdit(ctx context.Context, call, result *transcript.Event, files []fileCopy, edits *[mostFiles]int) error {
	if result.Outcome.Status == transcript.Failed {
		return nil
	}
	ops := slices.DeleteFunc(clients.FileOps(call, result), func(op clients.FileOp) bool { return op.Verb == clients.Saw })
	if len(ops) == 0 {
		return nil
	}
	_, visible, err := r.eventByID(ctx, call.ID)
	for i, f := range files {
		if visible && slices.ContainsFunc(ops, func(op clients.FileOp) bool { return sameFile(op.Path, f.path) }) {
			edits[i]++
		}
	}
	return err
}

// mentionsAny spares parsing most calls.
func mentionsAny(arguments string, files []fileCopy) bool {
	return strings.Contains(arguments, `\u`) ||
		slices.ContainsFunc(files, func(f fileCopy) bool { return strings.Contains(arguments, path.Base(slashed(f.path))) })
}

// sameFile lets a relative path match the end of an absolute one.
func sameFile(a, b string) bool {
	a, b = slashed(a), slashed(b)
	if rooted(b) {
		a, b = b, a
	}
	return a == b || rooted(a) && strings.HasSuffix(a, "/"+b)
}

func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

func rooted(file string) bool { return path.IsAbs(file) || len(file) > 1 && file[1] == ':' }
