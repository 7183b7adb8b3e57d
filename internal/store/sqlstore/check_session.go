package sqlstore

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

type counts struct{ events, calls, folds int }

// sessionCheck is what has been read of one session.
type sessionCheck struct {
	*checker
	place
	nodes    map[transcript.ID]*node // each event's entry
	counts   counts
	partial  bool // some rows were unreadable, so what seems missing may be there
	compacts bool // the client's compaction may have reordered a path
}

type node struct {
	parent *node
	depth  int
}

// under reports whether n is other or descends from it.
func (n *node) under(other *node) bool {
	for n.depth > other.depth {
		n = n.parent
	}
	return n == other
}

func (k *checker) session(number int64) error {
	s := &sessionCheck{checker: k, nodes: map[transcript.ID]*node{}}
	var leaf transcript.ID
	var stored counts
	var erased bool
	err := k.Query(`SELECT s.owner, o.name, s.id, s.leaf, s.events, s.tool_calls, s.folds, s.extra, o.number
		FROM sessions s LEFT JOIN owners o ON o.number = s.owner WHERE s.number = ?`, []any{number}, func(r *Row) error {
		s.place, k.at.Owner, k.at.Session, leaf = place{r.Int64(), number}, r.String(), r.String(), r.ID()
		stored, erased = counts{r.Int(), r.Int(), r.Int()}, r.extra().Erased != ""
		if r.Int64() == 0 {
			k.report(store.PartSession, "its owner is missing")
		}
		return nil
	})
	if err != nil || s.place.session == 0 {
		return err
	}
	if !erased {
		k.Sessions++
	}
	for _, rows := range []struct {
		table string
		part  store.Part
		check func(number int64) error
	}{{"entries", store.PartEntry, s.entry}, {"records", store.PartRecord, s.record}} {
		// An index lists the rows, so a damaged page of the table costs only its own.
		numbers, err := k.numbers(`SELECT number FROM `+rows.table+` WHERE session = ? ORDER BY number`, number)
		s.partial = s.partial || err != nil
		err = k.survive(err, rows.part, "its "+rows.table)
		for i := 0; i < len(numbers) && err == nil; i++ {
			err = rows.check(numbers[i])
			s.partial = s.partial || err != nil
			err, k.at.Ref = k.survive(err, rows.part, fmt.Sprint(rows.part, " row ", numbers[i])), ""
		}
		if err != nil {
			return err
		}
	}
	if !leaf.IsZero() {
		s.find(leaf, store.PartSession, "its leaf")
	}
	if erased {
		s.counts = counts{}
	}
	if got := s.counts; got != stored && !s.partial {
		k.report(store.PartCounts, "its counts of events, calls and folds are %d, %d and %d, and should be %d, %d and %d",
			stored.events, stored.calls, stored.folds, got.events, got.calls, got.folds)
	}
	return k.survive(s.requests(), store.PartRequest, "its requests")
}

// find gives the entry that has an event, or else reports it.
func (s *sessionCheck) find(id transcript.ID, part store.Part, what string) *node {
	n := s.nodes[id]
	if n == nil && !s.partial {
		s.report(part, "%s, %s, is missing", what, id.Ref(0))
	}
	return n
}

// eventRow is what a check needs of an event beside its id and ref.
type eventRow struct {
	place
	entry, body              int64
	searchable, erased, tool bool
}

func (s *sessionCheck) entry(number int64) error {
	var e transcript.Entry
	var count int64
	var envelope []byte
	// The ref comes first, to name the entry even if its own row is damaged.
	err := s.Query(`SELECT ref FROM events WHERE number = ?`, []any{number}, func(r *Row) error {
		s.at.Ref = r.checkedRef()
		return nil
	})
	if err != nil {
		return err
	}
	err = s.Query(`SELECT events, parent, role, api, compacts, extra, digest, envelope FROM entries WHERE number = ?`, []any{number}, func(r *Row) error {
		count, e.Parent, e.Role, e.API, e.Compacts = r.Int64(), r.ID(), transcript.Role(r.String()), transcript.API(r.String()), r.Bool()
		r.extra()
		copy(e.Digest[:], r.Bytes())
		envelope = bytes.Clone(r.Bytes())
		return nil
	})
	if err != nil {
		return err
	}
	var rows []eventRow
	err = s.Query(`SELECT id, ref, kind, owner, session, entry, body, searchable, erased IS NOT NULL, tool IS NOT NULL, time, extra
		FROM events WHERE number >= ? AND number < ? ORDER BY number`, []any{number, number + count}, func(r *Row) error {
		e.Events = append(e.Events, transcript.Event{ID: r.ID(), Ref: r.checkedRef(), Kind: transcript.Kind(r.String())})
		rows = append(rows, eventRow{place{r.Int64(), r.Int64()}, r.Int64(), r.Int64(), r.Bool(), r.Bool(), r.Bool()})
		r.Time()
		r.extra()
		return nil
	})
	if err != nil {
		return err
	}
	if count <= 0 || int64(len(rows)) != count {
		return fmt.Errorf("%w: it has %d of its %d events", codec.ErrDamaged, len(rows), count)
	}
	s.addNode(&e)
	sealed := transcript.Entry{Digest: e.Digest, Events: make([]transcript.Event, count)}
	sealed.Seal(s.at.Session, e.Parent)
	matches := sealed.ID == e.Events[0].ID
	if !matches {
		s.report(store.PartEntry, "its id does not follow from its session, parent and digest")
	}
	whole := true
	for i, row := range rows {
		s.at.Ref = e.Events[i].Ref
		if matches && e.Events[i].ID != sealed.Events[i].ID {
			s.report(store.PartEvent, "its id does not follow from its entry's")
		}
		if row.place != s.place || row.entry != number {
			s.report(store.PartEvent, "it is filed under another owner, session or entry")
		}
		sound, err := s.event(&e, &e.Events[i], row)
		if err != nil {
			return err
		}
		whole = whole && sound
	}
	s.at.Ref = e.Events[0].Ref
	if !whole {
		return nil
	}
	err = s.restore(&e, envelope)
	if err == nil && e.API != "" && len(e.Wire) > 0 && !json.Valid(e.Wire) {
		err = fmt.Errorf("%w: its message is not JSON", codec.ErrDamaged)
	}
	if len(e.Raw)+len(e.Wire) > 0 && e.HasPurged() {
		s.report(store.PartEnvelope, "it was erased, and still has its source bytes")
	}
	return s.survive(err, store.PartEnvelope, "its source bytes")
}

// checkedRef gives "" for what is no ref, since damage may have put text there.
func (r *Row) checkedRef() transcript.Ref {
	text := r.String()
	if ref, _ := transcript.ParseRef(text); string(ref) == text {
		return ref
	}
	return ""
}

func (s *sessionCheck) addNode(e *transcript.Entry) {
	n := &node{}
	if !e.Parent.IsZero() {
		n.parent = s.find(e.Parent, store.PartEntry, "its parent")
		if n.parent != nil {
			n.depth = n.parent.depth + 1
		}
	}
	s.compacts = s.compacts || e.Compacts
	s.Events += len(e.Events)
	for _, v := range e.Events {
		s.nodes[v.ID] = n
		if !e.Bookkeeping() {
			s.counts.events++
			if v.Kind == transcript.Call {
				s.counts.calls++
			}
		}
	}
}

// event sets the event's text, and reports whether that is sound.
func (s *sessionCheck) event(e *transcript.Entry, v *transcript.Event, row eventRow) (sound bool, err error) {
	if !v.ID.HasRef(v.Ref) {
		s.at.Ref = v.ID.Ref(0)
		s.report(store.PartEvent, "its ref does not follow from its id")
	}
	switch {
	case row.erased && row.body != 0:
		s.report(store.PartEvent, "it was erased, and still has a text")
		return false, nil
	case row.erased:
		v.Purged = true
		return true, nil
	case row.searchable && row.body == 0:
		s.report(store.PartBody, "its text is missing")
		return false, nil
	case !row.tool && row.searchable != (!e.Bookkeeping() && row.body != 0):
		s.report(store.PartSearch, "it is wrongly marked for search")
	}
	if row.body == 0 {
		return true, nil
	}
	body, err := s.body(s.owner, row.body, "its text")
	if body == nil {
		return false, err
	}
	v.Text = body.Text
	if row.searchable {
		err = s.findable(s.owner, row.body, body)
	}
	return true, err
}

func (s *sessionCheck) record(number int64) error {
	return s.Query(`SELECT anchor, kind, packed, time, detail FROM records WHERE number = ?`, []any{number}, func(r *Row) error {
		id, kind := r.ID(), transcript.RecordKind(r.String())
		s.Records++
		s.at.Ref = id.Ref(0)
		if kind == transcript.FoldRecord {
			s.counts.folds++
		}
		s.readText(r)
		r.Time()
		var detail transcript.Detail
		if json.Unmarshal(r.Bytes(), &detail) != nil || kind == transcript.FoldRecord && detail.Fold == nil {
			return fmt.Errorf("%w: its details are lost", codec.ErrDamaged)
		}
		anchor := s.find(id, store.PartRecord, "a record's anchor")
		onPath := func(id transcript.ID, what string) *node {
			n := s.find(id, store.PartRecord, what)
			if n != nil && anchor != nil && !s.partial && !anchor.under(n) && (!s.compacts || !n.under(anchor)) {
				s.report(store.PartRecord, "%s, %s, is not on its anchor's path", what, id.Ref(0))
			}
			return n
		}
		if !detail.Target.IsZero() {
			onPath(detail.Target, "a spill's result")
		}
		if f := detail.Fold; f != nil {
			first, last := onPath(f.First, "a fold's first entry"), onPath(f.Last, "a fold's last entry")
			if first != nil && last != nil && !s.partial && !s.compacts && first.depth > last.depth {
				s.report(store.PartRecord, "a fold ends before it starts")
			}
			for _, pin := range f.Pins {
				onPath(pin, "a fold's pin")
			}
		}
		return nil
	})
}

func (s *sessionCheck) requests() error {
	numbers, err := s.numbers(`SELECT prompt FROM requests WHERE session = ?1 AND prompt IS NOT NULL
		UNION SELECT tools FROM requests WHERE session = ?1 AND tools IS NOT NULL`, s.place.session)
	for i := 0; i < len(numbers) && err == nil; i++ {
		_, err = s.body(s.owner, numbers[i], "a request's prompt or tools")
	}
	return err
}
