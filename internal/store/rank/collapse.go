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

// Collapse keeps the first of the candidates that are copies of one call, or of
// its result, in different trees. Their texts can differ, since a client writes
// arguments its own way. load is called only for a session that may have
// copies, and may be called again for it.
func Collapse(candidates []Candidate, load func(session int64) (*Trees, error)) ([]Candidate, error) {
	type key struct {
		session int64
		call    bool
		id      string
	}
	firsts := map[key]int64{}
	kept := candidates[:0]
	for _, c := range candidates {
		k := key{c.Session, c.Kind == transcript.Call, c.CallID}
		first, seen := firsts[k]
		if !seen || c.CallID == "" {
			firsts[k], kept = c.Event, append(kept, c)
			continue
		}
		t, err := load(c.Session)
		if err != nil {
			return nil, err
		}
		if t.repeated[c.CallID] || t.events[first] == t.events[c.Event] {
			kept = append(kept, c)
		}
	}
	return kept, nil
}
