package sqlstore

import (
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// occupant is the event that has a ref.
type occupant struct {
	ref     transcript.Ref
	id      transcript.ID
	session int64
	erased  bool
}

// refs assigns the refs of some entries of one session.
type refs struct {
	at        place
	occupants map[transcript.Ref][]occupant // by their shortest ref
}

// refRange bounds all the refs that an event could have.
func refRange(id transcript.ID) (first, last string) {
	first = string(id.Ref(0))
	return first, first + "~"
}

// readRefs looks up at once every ref that the events of n entries could have.
func (c *conn) readRefs(at place, n int, entry func(i int) *transcript.Entry) (*refs, error) {
	ids := make([]transcript.ID, 0, n)
	for i := range n {
		events := entry(i).Events
		for j := range events {
			ids = append(ids, events[j].ID)
		}
	}
	r := &refs{at, make(map[transcript.Ref][]occupant, len(ids))}
	const sql = `SELECT ref, id, session, erased IS NOT NULL FROM events WHERE owner = ? AND ref BETWEEN ? AND ?`
	return r, c.QueryEach(sql, len(ids), func(i int) []any {
		first, last := refRange(ids[i])
		return []any{at.owner, first, last}
	}, func(_ int, row *Row) error {
		r.add(occupant{transcript.Ref(row.String()), row.ID(), row.Int64(), row.Bool()})
		return nil
	})
}

func (r *refs) add(o occupant) {
	if shortest := o.id.Ref(0); !slices.Contains(r.occupants[shortest], o) {
		r.occupants[shortest] = append(r.occupants[shortest], o)
	}
}

// assignAll reports whether the entry is stored, and if so sets its refs.
func (r *refs) assignAll(e *transcript.Entry) (stored bool, err error) {
	for i := range e.Events {
		stored, err = r.assign(&e.Events[i])
		if err != nil || !stored {
			return false, err
		}
	}
	return true, nil
}

// assign gives the event its stored ref, or else the shortest that is free. One
// that was lengthened in another store does not shrink.
func (r *refs) assign(event *transcript.Event) (stored bool, err error) {
	ref := event.ID.Ref(0)
	rivals := r.occupants[ref]
	if i := slices.IndexFunc(rivals, func(o occupant) bool { return o.id == event.ID }); i >= 0 {
		ref, stored = rivals[i].ref, true
		if rivals[i].session != r.at.session {
			return false, fmt.Errorf("event %s belongs to another session", ref)
		}
		if rivals[i].erased && !event.Purged {
			event.Purged = true
		}
	} else {
		unfit := func(ref transcript.Ref) bool {
			return len(ref) < len(event.Ref) && event.ID.HasRef(event.Ref) || slices.ContainsFunc(rivals, func(o occupant) bool { return o.ref == ref })
		}
		// The longest ref spells the id, so no rival has it.
		for collisions := 1; unfit(ref) && ref != event.ID.Ref(collisions); collisions++ {
			ref = event.ID.Ref(collisions)
		}
	}
	if event.Ref != ref { // Others may be reading an event that is appended again.
		event.Ref = ref
	}
	return stored, nil
}

// take notes that the event is being stored under its ref.
func (r *refs) take(event *transcript.Event) {
	r.add(occupant{event.Ref, event.ID, r.at.session, event.Purged})
}
