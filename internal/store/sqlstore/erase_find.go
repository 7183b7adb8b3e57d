package sqlstore

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// sessionScan is one session's log in memory, with what was found out about it.
type sessionScan struct {
	numbers    []int64
	entries    []*transcript.Entry
	lineage    lineage
	identities map[transcript.Ref]identity
	quotes     map[string]map[quoter]bool // by the refs of the events that are looked for
}

// quoter is an event's text, or all the bytes of the entry that it opens.
type quoter struct {
	ref transcript.Ref
	raw bool
}

// scanSession reads the entries that the scan does not have yet.
func (x *erasure) scanSession(in holder) (*sessionScan, error) {
	s := x.sessions[in]
	if s == nil {
		s = &sessionScan{identities: map[transcript.Ref]identity{}, quotes: map[string]map[quoter]bool{}}
		x.sessions[in] = s
	}
	for loaded := -1; loaded != len(s.entries); {
		loaded = len(s.entries)
		after := int64(0)
		if loaded > 0 {
			after = s.numbers[loaded-1]
		}
		err := x.eachEntry(place{x.owner, in.number}, after, func(number int64, e *transcript.Entry) error {
			s.numbers, s.entries = append(s.numbers, number), append(s.entries, e)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	s.lineage = lineageOf(s.entries)
	return s, nil
}

func (s *sessionScan) identity(e *transcript.Entry, i int) identity {
	id, ok := s.identities[e.Events[i].Ref]
	if !ok {
		id = identify(e, i, s.lineage.before(e))
		s.identities[e.Events[i].Ref] = id
	}
	return id
}

// pictured reports whether an event holds a picture or a document, or is the caption of one.
func (x *erasure) pictured(in holder, event transcript.ID) (bool, error) {
	s, err := x.scanSession(in)
	if err != nil {
		return false, err
	}
	for _, e := range s.entries {
		if i := slices.IndexFunc(e.Events, func(ev transcript.Event) bool { return ev.ID == event }); i >= 0 {
			return pictured(e, i), nil
		}
	}
	return false, nil
}

// recurs reports whether the conversation itself repeats event i after the same
// words. Its place then does not tell it from the repeat.
func (s *sessionScan) recurs(e *transcript.Entry, i int) bool {
	place := s.identity(e, i).place
	for _, other := range s.entries {
		for j := range other.Events {
			same := other != e && !other.Bookkeeping() && other.Events[j].Text == e.Events[i].Text &&
				slices.ContainsFunc(s.identity(other, j).place, func(p subject) bool { return slices.Contains(place, p) })
			if same && (s.lineage.follows(e, func(a *transcript.Entry) bool { return a == other }) ||
				s.lineage.follows(other, func(a *transcript.Entry) bool { return a == e })) {
				return true
			}
		}
	}
	return false
}

// doomed is what must leave one session.
type doomed struct {
	*sessionScan
	subjects map[subject]bool
	texts    quotable // of the events that were named
	captions quotable // of those among them that hold a picture or a document
	refs     map[transcript.Ref]bool
	quoting  map[quoter]bool
	opaque   bool // one of them has no text to look for
	notes    bool // one of them wrote a note
}

// quotable is texts with their JSON escapes undone.
type quotable []string

func readable(text string) string { return strings.TrimSpace(terms.Unescape(text)) }

// quotedIn reports whether text holds one of at least so many bytes whole.
func (q quotable) quotedIn(text string, leastBytes int) bool {
	if !slices.ContainsFunc(q, func(t string) bool { return len(t) >= leastBytes }) {
		return false
	}
	// A call's arguments may be JSON inside JSON.
	once := terms.Unescape(text)
	twice := terms.Unescape(once)
	return slices.ContainsFunc(q, func(t string) bool {
		return len(t) >= leastBytes && (strings.Contains(text, t) || strings.Contains(once, t) || strings.Contains(twice, t))
	})
}

// captionOf reports whether event i is one of the texts, with a picture or a document.
func (q quotable) captionOf(e *transcript.Entry, i int) bool {
	return len(q) > 0 && pictured(e, i) && slices.Contains(q, readable(e.Events[i].Text))
}

// quotedBy reports whether an event, or the entry that it opens, quotes a named text.
func (d *doomed) quotedBy(e *transcript.Entry, i int, raw bool) bool {
	key := quoter{e.Events[i].Ref, raw}
	quotes, known := d.quoting[key]
	if known {
		return quotes
	}
	if raw {
		// The bytes of another picture with the same caption must stay, since they are the picture.
		quotes = d.texts.quotedIn(string(e.Raw), leastQuotedBytes)
		for j := range e.Events {
			quotes = quotes && !d.captions.captionOf(e, j)
		}
	} else {
		quotes = d.texts.quotedIn(e.Events[i].Text, leastQuotedBytes) && !d.captions.captionOf(e, i)
	}
	d.quoting[key] = quotes
	return quotes
}

func (d *doomed) add(e *transcript.Entry, i int) {
	ev := &e.Events[i]
	d.refs[ev.Ref] = true
	if e.Bookkeeping() {
		return
	}
	id := d.identity(e, i)
	subjects := id.buried()
	if id.place != nil && !d.recurs(e, i) {
		subjects = slices.Concat(subjects, id.place)
	}
	for _, s := range subjects {
		d.subjects[s] = true
	}
	if ev.Kind == transcript.Result {
		d.subjects[spillFileOf(ev.CallID)] = true
	}
	d.notes = d.notes || ev.Kind == transcript.Call && clients.Is(ev.Tool, notes.WriteTool)
}

func (d *doomed) covers(e *transcript.Entry, i int) bool {
	if e.Bookkeeping() {
		return true
	}
	ev, id := &e.Events[i], d.identity(e, i)
	return d.quotedBy(e, i, false) ||
		slices.ContainsFunc(append(id.covered(), id.place...), func(s subject) bool { return d.subjects[s] }) ||
		d.notes && ev.Kind == transcript.Result && clients.Is(ev.Tool, notes.ReadTool)
}

// doom finds the named events and all their copies, apart from those that are gone.
func (s *sessionScan) doom(named []transcript.ID, gone map[transcript.Ref]bool) *doomed {
	d := &doomed{sessionScan: s, subjects: map[subject]bool{somePurged: true}, refs: map[transcript.Ref]bool{}}
	each := func(visit func(e *transcript.Entry, i int, ev *transcript.Event)) {
		for _, e := range slices.Backward(s.entries) { // so a spill file comes before its result
			for i := range e.Events {
				if ev := &e.Events[i]; !ev.Purged && !gone[ev.Ref] && !d.refs[ev.Ref] {
					visit(e, i, ev)
				}
			}
		}
	}
	isNamed := map[transcript.ID]bool{}
	for _, id := range named {
		isNamed[id] = true
	}
	var refs strings.Builder
	previewed := map[transcript.ID]string{} // the call ids of named spill files, by parent
	each(func(e *transcript.Entry, i int, ev *transcript.Event) {
		callID, spilled := previewed[e.ID]
		// A caption takes its pictures, whose bytes cannot outlast its own.
		attached := isAttachment(*ev) && slices.ContainsFunc(e.Events, func(other transcript.Event) bool {
			return isNamed[other.ID] && other.Kind == transcript.Message
		})
		if !isNamed[ev.ID] && !attached && (!spilled || ev.CallID != callID) {
			return
		}
		if e.Reply == transcript.SpillFile {
			previewed[e.Parent] = ev.CallID
		}
		d.add(e, i)
		refs.WriteString(string(ev.Ref))
		text := readable(ev.Text)
		d.texts, d.opaque = append(d.texts, text), d.opaque || text == ""
		if text != "" && pictured(e, i) {
			d.captions = append(d.captions, text)
		}
	})
	if s.quotes[refs.String()] == nil {
		s.quotes[refs.String()] = map[quoter]bool{}
	}
	d.quoting = s.quotes[refs.String()]
	for found := -1; found != len(d.refs); { // a copy may have a spill file of its own
		found = len(d.refs)
		each(func(e *transcript.Entry, i int, _ *transcript.Event) {
			if d.covers(e, i) {
				d.add(e, i)
			}
		})
	}
	return d
}
