package index

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// standing is what the calls show of whether a file's last change was committed.
type standing int

const (
	uncommitted standing = iota
	staged
	perhapsStaged
	perhapsCommitted
	committed
)

// change is the latest to one file.
type change struct {
	standing
	call    int
	deleted bool
}

// changes follows the changed files through the session's git commands. A commit
// counts for a file only if it, or a git add before it, covers that file.
type changes struct {
	w       *writer
	files   map[string]*change // by name relative to the working folder
	tracked map[string]bool    // git probably knows it: it was read before any change, or committed
	added   bool               // a git add was seen since the last commit
}

func (w *writer) newChanges() *changes {
	cs := &changes{w: w, files: map[string]*change{}, tracked: map[string]bool{}}
	for i := w.firstRecentCall(); i < len(w.calls); i++ {
		c := &w.calls[i]
		if c.mayHaveRun() && !c.poll {
			for _, file := range c.Changed {
				cs.files[cs.name(c, file)] = &change{call: i, deleted: c.Deleted[file]}
			}
			if c.file != "" && cs.files[cs.name(c, c.file)] == nil {
				cs.tracked[cs.name(c, c.file)] = true
			}
		}
		if c.answered && c.outcome.Status != transcript.Denied {
			for _, step := range c.git {
				cs.follow(c, step)
			}
		}
		switch {
		case !c.mayHaveRun() || c.poll || !strings.Contains(c.Arg, "git status"):
		case strings.Contains(c.output, "nothing to commit, working tree clean"):
			cs.compare(c, "")
		case c.outcome.Status == transcript.OK && wholeStatus().MatchString(c.Arg):
			cs.compare(c, c.output)
		}
	}
	return cs
}

// name gives a file that a call names, relative to the working folder if it is inside.
func (cs *changes) name(c *call, file string) string {
	root := cs.w.folder
	for _, folder := range []string{c.Folder, cs.w.Entries[c.at].Folder} {
		if !absolute(file) {
			file = path.Join(folder, file)
		}
	}
	if file == root {
		return "."
	}
	return textutil.OneLine(cs.w.relative(file))
}

func (cs *changes) follow(c *call, step clients.GitStep) {
	mayCommit := step.Verb == "commit" && c.mayHaveCommitted()
	// A hash in the output shows a commit even if a later command failed.
	commits := mayCommit && c.settled().Status == transcript.OK || step.Verb == "commit" && clients.CommitHash(c.output) != ""
	named := len(step.Paths) > 0
	var paths []string
	for _, name := range step.Paths {
		paths = append(paths, cs.name(c, name))
	}
	for name, f := range cs.files {
		if step.Verb == "reset" { // it may unstage a file, or undo a commit
			f.standing = [...]standing{uncommitted, perhapsStaged, perhapsStaged, perhapsCommitted, perhapsCommitted}[f.standing]
			continue
		}
		if f.standing == committed || step.Verb == "commit" && !commits && !mayCommit {
			continue
		}
		inside := !cs.w.outside(name)
		covered := inside && step.Tracked && cs.tracked[name] || slices.ContainsFunc(paths, func(p string) bool {
			return p == name || p == "." && inside || strings.HasPrefix(name, p+"/")
		})
		switch {
		case covered:
			f.standing = staged
		case step.Verb == "commit" && named:
			continue // such a commit takes only its own paths
		case f.standing != uncommitted:
		case step.Unclear, (step.Tracked || step.All) && inside, step.Verb == "commit" && !cs.added && inside:
			f.standing = perhapsStaged
		}
		switch {
		case step.Verb != "commit" || f.standing == uncommitted:
		case f.standing == staged && commits:
			f.standing, cs.tracked[name] = committed, true
		default:
			f.standing = perhapsCommitted
		}
	}
	cs.added = step.Verb == "add" || cs.added && !commits
}

var wholeStatus = textutil.Pattern(`^git status( (-s|-b|-sb|--short|--branch|--porcelain))*$`)

// compare takes in a git status of the whole tree. A changed file that it does
// not list was committed or restored outside the conversation, or is ignored.
// One that it lists has changes, whatever was committed before.
func (cs *changes) compare(status *call, listing string) {
	if cs.name(status, ".") != "." {
		return // it may be another repository's
	}
	listed := map[string]bool{}
	for word := range strings.FieldsSeq(listing) {
		listed[path.Clean(word)] = true
	}
	for name, f := range cs.files {
		if f.standing >= perhapsCommitted && listed[name] {
			f.standing = perhapsStaged
		}
		if f.standing >= perhapsCommitted || cs.w.outside(name) || strings.Contains(listing, path.Base(name)) {
			continue
		}
		folder := path.Dir(name)
		for !listed[folder] && folder != path.Dir(folder) { // a new folder stands for its files
			folder = path.Dir(folder)
		}
		if !listed[folder] {
			f.standing = perhapsCommitted
		}
	}
}

var temporary = textutil.Pattern(`(?i)^(/private)?/(tmp|var/tmp|var/folders)/|[\\/]AppData[\\/]Local[\\/]Temp[\\/]`)

// render lists the work in hand first, and in each list the latest first.
func (cs *changes) render(bytes int) string {
	var open, unknown, done, scratch []string
	for _, name := range slices.SortedFunc(maps.Keys(cs.files), func(a, b string) int {
		return cmp.Or(cs.files[b].call-cs.files[a].call, strings.Compare(a, b))
	}) {
		f := cs.files[name]
		if f.deleted {
			name += " (deleted)"
		}
		switch {
		case f.standing == committed:
			done = append(done, name)
		case f.standing == perhapsCommitted:
			unknown = append(unknown, name)
		case cs.w.outside(name) && temporary().MatchString(name): // it would read as unfinished work
			scratch = append(scratch, name)
		default:
			open = append(open, name)
		}
	}
	text := list("Files changed, not committed by any call: ", open, " ", bytes*2/(2+count(len(unknown)+len(done) > 0)))
	text += list("Files changed, unknown whether committed: ", unknown, " ", (bytes-len(text))/(1+count(len(done) > 0)))
	others := list("Files written in a temporary folder: ", scratch, " ", (bytes-len(text))/(1+count(len(done) > 0)))
	return text + list("Files changed and committed: ", done, " ", bytes-len(text)-len(others)) + others
}
