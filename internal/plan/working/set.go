// Package working keeps the text of files as the agent last knew it, and writes
// the part that it is likely to work on next: the working set.
//
// A [Set] follows the reads and edits in a history, and never looks at a disk.
// file.go merges them into one text for each file, rank.go chooses among its
// blocks, and write.go labels, redacts and fences them.
package working

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// mostFiles bounds memory and the time of a fold. Files used longer ago are only counted.
const mostFiles = 200

// Set is what a history says about files. The zero value is ready. It serves
// one path, which may only grow.
type Set struct {
	read      int  // how many entries have been read
	inReply   bool // the last of them was the agent's
	now       moment
	request   int                                 // the reply that the user's latest message followed
	edited    int                                 // the latest reply that changed a file
	waiting   map[transcript.ID]*transcript.Event // calls without a result
	numbering map[string]bool                     // the tools that have numbered a file's lines

	files     []*file // the most lately used last
	forgotten int     // how many were dropped from files
	disturbed moment  // the latest call that may have changed any file
	switched  moment  // the latest of those by git, which may have changed much more than a formatter
}

// moment is a place in the history.
type moment struct {
	tick  int // counts the things that happened to files
	reply int // counts the agent's replies
	ref   transcript.Ref
	by    string // what disturbed a file then, if that is known
}

// Successor gives a copy of what s knows, for a path that starts where s's ended.
func (s *Set) Successor() Set {
	next := *s
	next.read, next.inReply, next.waiting, next.numbering = 0, false, nil, maps.Clone(s.numbering)
	next.files = make([]*file, len(s.files))
	for i, f := range s.files {
		next.files[i] = f.clone()
	}
	return next
}

// Read takes in the entries of the path that it has not read yet.
func (s *Set) Read(entries []*transcript.Entry) {
	if s.waiting == nil {
		s.waiting = map[transcript.ID]*transcript.Event{}
	}
	if s.numbering == nil {
		s.numbering = map[string]bool{}
	}
	for ; s.read < len(entries); s.read++ {
		e := entries[s.read]
		if e.Role == transcript.Assistant && !s.inReply {
			s.now.reply++
		}
		s.inReply = e.Role == transcript.Assistant
		for i := range e.Events {
			switch ev := &e.Events[i]; {
			case ev.Kind == transcript.Call:
				s.waiting[ev.ID] = ev
				s.noteNames(ev)
			case ev.Kind == transcript.Result && s.waiting[ev.Call] != nil:
				s.follow(s.waiting[ev.Call], ev)
				delete(s.waiting, ev.Call)
			case ev.Kind == transcript.Message:
				if ev.Origin == transcript.Typed {
					s.request = s.now.reply
				}
				if call, result := clients.CallInText(entries, s.read, ev); call != nil {
					s.follow(call, result)
				} else {
					s.noteNames(ev)
				}
			}
		}
	}
}

// noteNames marks the files that a message or a plan speaks of.
func (s *Set) noteNames(ev *transcript.Event) {
	if ev.Origin == transcript.Injected || ev.Kind == transcript.Call && clients.ClassOf(ev.Tool) != clients.Plan {
		return
	}
	for _, f := range s.files {
		if f.among == nil && strings.Contains(ev.Text, path.Base(f.key)) {
			f.named = s.now.reply
		}
	}
}

// follow takes in what a call showed and did.
func (s *Set) follow(call, result *transcript.Event) {
	s.now.ref = result.Ref
	var ops []clients.FileOp
	switch class := clients.ClassOf(call.Tool); {
	case !call.Purged && !result.Purged:
		ops = clients.FileOps(call, result)
	case class == clients.Edit || class == clients.Shell:
		ops = []clients.FileOp{{Verb: clients.Disturbed}}
	}
	for _, op := range ops {
		s.now.tick++
		s.now.by = op.By
		switch {
		case op.Ending != "":
			s.disturb(func(key string) bool { return strings.HasPrefix(path.Ext(key), op.Ending) })
		case op.Path == "":
			s.disturbed = s.now
			if strings.HasPrefix(op.By, "git ") {
				s.switched = s.now
			}
		case op.Verb == clients.Disturbed:
			// A relative name may fit several files, and may be a folder's.
			name := keyOf(op.Path)
			asFolder := path.Join("/", name) + "/"
			s.disturb(func(key string) bool { return sameFile(key, name) || strings.Contains("/"+key, asFolder) })
		case op.Verb == clients.Saw:
			s.now.by = "someone, as that read shows"
			s.see(op, call.Tool)
		case op.Verb == clients.Wrote || op.Verb == clients.Replaced:
			s.edit(op, result.Outcome.Status == transcript.OK)
		default:
			s.alter(op, result.Outcome.Status == transcript.OK)
		}
	}
}

// see takes in a read. Text without numbers, from a tool that gives them, may be
// a notice of the client's, so it must not pass for the whole file.
func (s *Set) see(op clients.FileOp, tool string) {
	if !op.Unnumbered {
		s.numbering[tool] = true
	} else if s.numbering[tool] {
		op.Line, op.ToEnd = 0, false
	}
	s.use(op.Path, op.Among).see(op, s.now)
}

// edit applies a write or a replacement to the file, and to any output that lists it.
func (s *Set) edit(op clients.FileOp, confirmed bool) {
	f := s.use(op.Path, nil)
	f.noteEdit(s.now, confirmed)
	s.edited = s.now.reply
	for _, output := range s.outputsWith(f.key) {
		output.noteEdit(s.now, confirmed)
		switch {
		case op.Verb == clients.Wrote && len(output.among) == 1:
			s.drop(output)
		case op.Verb == clients.Wrote:
			output.disturbed = s.now
		case !output.replace(op, s.now) && output.holdsAny(op.Old):
			output.cutOutRemoved(op)
			output.disturbed = s.now
		}
	}
	switch {
	case op.Verb == clients.Wrote:
		f.rewrite(op.Text, s.now, confirmed)
	case !f.replace(op, s.now):
		f.replaceUnseen(op, s.now)
	}
}

// alter follows a removal or a move.
func (s *Set) alter(op clients.FileOp, confirmed bool) {
	for _, output := range s.outputsWith(keyOf(op.Path)) {
		output.disturbed = s.now
	}
	f := s.find(keyOf(op.Path))
	switch {
	case f == nil:
	case op.Verb == clients.Removed && confirmed:
		s.drop(f)
	case op.Verb == clients.Moved:
		if replaced := s.find(keyOf(op.Text)); replaced != f {
			s.drop(replaced)
		}
		f.path, f.key = op.Text, keyOf(op.Text)
		f.noteEdit(s.now, confirmed)
	default:
		f.disturbed = s.now
	}
}

// disturb notes that the matching files may have changed.
func (s *Set) disturb(matches func(key string) bool) {
	listed := func(name string) bool { return matches(keyOf(name)) }
	for _, f := range s.files {
		if matches(f.key) || slices.ContainsFunc(f.among, listed) {
			f.disturbed = s.now
		}
	}
}

// lastDisturbance gives the latest call that may have changed the file unseen.
func (s *Set) lastDisturbance(f *file) moment {
	if f.disturbed.tick > s.disturbed.tick {
		return f.disturbed
	}
	return s.disturbed
}

func (s *Set) drop(f *file) {
	s.files = slices.DeleteFunc(s.files, func(other *file) bool { return other == f })
}

// use finds or adds a file, and makes it the most lately used. With among, it
// is the output of the call in hand, which lists those files.
func (s *Set) use(name string, among []string) *file {
	var f *file
	if among == nil {
		f = s.find(keyOf(name))
	} else if n := len(s.files); n > 0 && s.files[n-1].among != nil && s.files[n-1].lastRead.ref == s.now.ref {
		f = s.files[n-1]
	}
	if f == nil {
		f = &file{among: among}
	}
	if len(keyOf(name)) > len(f.key) { // the fullest spelling
		f.path, f.key = name, keyOf(name)
	}
	s.drop(f)
	s.files = append(s.files, f)
	if len(s.files) > mostFiles {
		s.files, s.forgotten = slices.Delete(s.files, 0, 1), s.forgotten+1
	}
	return f
}

func (s *Set) find(key string) *file {
	for _, f := range slices.Backward(s.files) {
		if f.among == nil && sameFile(f.key, key) {
			return f
		}
	}
	return nil
}

func (s *Set) outputsWith(key string) (outputs []*file) {
	for _, f := range s.files {
		if slices.ContainsFunc(f.among, func(name string) bool { return sameFile(keyOf(name), key) }) {
			outputs = append(outputs, f)
		}
	}
	return outputs
}

func keyOf(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// sameFile takes a relative path for the absolute one that ends in it, since a
// request seldom says which folder the client is in.
func sameFile(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	b = strings.TrimPrefix(b, "~/")
	folder, ok := strings.CutSuffix(a, b)
	return ok && (folder == "" || strings.HasSuffix(folder, "/") && absolute(a) && !absolute(b))
}

func absolute(key string) bool { return strings.HasPrefix(key, "/") || len(key) > 1 && key[1] == ':' }
