package rank

import (
	"cmp"

	"github.com/unelide/unelide/internal/transcript"
)

// Trees says which tree of a session's log each event is in. A conversation
// that came both through the proxy and from a client's file has a tree for each.
type Trees struct {
	entries  map[transcript.ID]transcript.ID // to their roots
	events   map[int64]transcript.ID         // likewise
	calls    map[treeCall]bool
	repeated map[string]bool // call ids that some tree has twice
}

type treeCall struct {
	root transcript.ID
	id   string
}

// NewTrees gives the trees of an empty log.
func NewTrees() *Trees {
	return &Trees{map[transcript.ID]transcript.ID{}, map[int64]transcript.ID{}, map[treeCall]bool{}, map[string]bool{}}
}

// Add notes an event, after its entry's parent. callID is set only for a call.
func (t *Trees) Add(event int64, entry, parent transcript.ID, callID string) {
	root := cmp.Or(t.entries[parent], entry)
	t.entries[entry], t.events[event] = root, root
	if call := (treeCall{root, callID}); t.calls[call] {
		t.repeated[callID] = true
	} else if callID != "" {
		t.calls[call] = true
	}
}

// Copies tells the copies of one call, or of its result, in different trees.
// Their texts can differ, since a client writes arguments its own way.
type Copies struct {
	load   func(session int64) (*Trees, error)
	trees  map[int64]*Trees
	firsts map[copyKey]int64 // to events
}

type copyKey struct {
	session int64
	call    bool
	id      string
}

// NewCopies calls load once for each session that may have copies.
func NewCopies(load func(session int64) (*Trees, error)) *Copies {
	return &Copies{load, map[int64]*Trees{}, map[copyKey]int64{}}
}

// Seen reports whether c is a copy of a candidate that it was asked about before.
func (s *Copies) Seen(c Candidate) (_ bool, err error) {
	key := copyKey{c.Session, c.Kind == transcript.Call, c.CallID}
	first, seen := s.firsts[key]
	if !seen || c.CallID == "" {
		s.firsts[key] = c.Event
		return false, nil
	}
	t := s.trees[c.Session]
	if t == nil {
		t, err = s.load(c.Session)
		if err != nil {
			return false, err
		}
		s.trees[c.Session] = t
	}
	return !t.repeated[c.CallID] && t.events[first] != t.events[c.Event], nil
}
