package sqlstore

import (
	"fmt"

	"github.com/unelide/unelide/internal/transcript"
)

// occupant is the event that has a ref. The zero value stands for a free ref.
type occupant struct {
	id      transcript.ID
	session int64
	erased  bool
}

// refs assigns the refs of some entries of one session.
type refs struct {
	conn      *conn
	at        place
	occupants map[transcript.Ref]occupant // of the refs that have been looked up
}

// readRefs looks up the shortest refs of n entries at once. Few need another.
func (c *conn) readRefs(at place, n int, entry func(i int) *transcript.Entry) (*refs, error) {
	list := make([]transcript.Ref, 0, n)
	for i := range n {
		events := entry(i).Events
		for j := range events {
			list = append(list, events[j].ID.Ref(0))
		}
	}
	r := &refs{c, at, make(map[transcript.Ref]occupant, len(list))}
	return r, r.lookUp(list...)
}

func (r *refs) lookUp(list ...transcript.Ref) error {
	return r.conn.QueryEach(`SELECT id, session, erased IS NOT NULL FROM events WHERE owner = ? AND ref = ?`, len(list), func(i int) []any {
		r.occupants[list[i]] = occupant{}
		return []any{r.at.owner, string(list[i])}
	}, func(i int, row *Row) error {
		r.occupants[list[i]] = occupant{row.ID(), row.Int64(), row.Bool()}
		return nil
	})
}

// assignAll reports whether the entry is stored, and if so sets its refs.
func (r *refs) assignAll(e *transcript.Entry) (stored bool, err error) {
	for i := range e.Events {
		if stored, err = r.assign(&e.Events[i]); err != nil || !stored {
			return false, err
		}
	}
	return true, nil
}

// assign gives the event its stored ref, or else the shortest that is free.
func (r *refs) assign(event *transcript.Event) (stored bool, err error) {
	var previous transcript.Ref
	for collisions := 0; ; collisions++ {
		ref := event.ID.Ref(collisions)
		if _, known := r.occupants[ref]; !known {
			if err := r.lookUp(ref); err != nil {
				return false, err
			}
		}
		switch h := r.occupants[ref]; {
		case h.session == 0 || h.id == event.ID && h.session == r.at.session:
			if event.Ref != ref { // Others may be reading an event that is appended again.
				event.Ref = ref
			}
			if h.erased && !event.Purged {
				event.Purged = true
			}
			return h.session != 0, nil
		case h.id == event.ID || ref == previous:
			return false, fmt.Errorf("event %s belongs to another session", ref)
		}
		previous = ref
	}
}

// take notes that the event is being stored under its ref.
func (r *refs) take(event *transcript.Event) {
	r.occupants[event.Ref] = occupant{event.ID, r.at.session, event.Purged}
}
