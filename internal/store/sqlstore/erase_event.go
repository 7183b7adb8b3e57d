package sqlstore

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// A shorter text turns up inside others by chance, so only its equal is a copy.
const leastQuotedBytes = 24

// holder is a session that an erasure takes something from.
type holder struct {
	number int64
	id     string
}

// doomed is what must leave one session.
type doomed struct {
	subjects map[subject]bool
	texts    []string // of the events that were named, with JSON escapes undone
	refs     map[transcript.Ref]bool
	opaque   bool // one of them has no text to look for
	notes    bool // one of them wrote a note
}

func readable(text string) string { return strings.TrimSpace(terms.Unescape(text)) }

// quotedIn reports whether text holds one of at least so many bytes whole.
func (d *doomed) quotedIn(text string, leastBytes int) bool {
	// A call's arguments may be JSON inside JSON.
	once := terms.Unescape(text)
	twice := terms.Unescape(once)
	return slices.ContainsFunc(d.texts, func(t string) bool {
		return len(t) >= leastBytes && (strings.Contains(text, t) || strings.Contains(once, t) || strings.Contains(twice, t))
	})
}

func (d *doomed) add(e *transcript.Entry, i int) {
	ev := &e.Events[i]
	d.refs[ev.Ref] = true
	if e.Bookkeeping() {
		return
	}
	for _, s := range subjectsOf(e, i) {
		d.subjects[s] = true
	}
	if ev.Kind == transcript.Result {
		d.subjects[spillFileOf(ev.CallID)] = true
	}
	d.notes = d.notes || ev.Kind == transcript.Call && clients.Is(ev.Tool, notes.WriteTool)
}

func (d *doomed) covers(e *transcript.Entry, i int) bool {
	ev := &e.Events[i]
	return e.Bookkeeping() || d.quotedIn(ev.Text, leastQuotedBytes) ||
		slices.ContainsFunc(subjectsOf(e, i), func(s subject) bool { return d.subjects[s] }) ||
		d.notes && ev.Kind == transcript.Result && clients.Is(ev.Tool, notes.ReadTool)
}

// doom finds the named events and all their copies.
func doom(entries []*transcript.Entry, named []transcript.ID) *doomed {
	d := &doomed{subjects: map[subject]bool{somePurged: true}, refs: map[transcript.Ref]bool{}}
	each := func(visit func(e *transcript.Entry, i int, ev *transcript.Event)) {
		for _, e := range slices.Backward(entries) { // so a spill file comes before its result
			for i := range e.Events {
				if ev := &e.Events[i]; !ev.Purged && !d.refs[ev.Ref] {
					visit(e, i, ev)
				}
			}
		}
	}
	isNamed := map[transcript.ID]bool{}
	for _, id := range named {
		isNamed[id] = true
	}
	previewed := map[transcript.ID]string{} // the call ids of named spill files, by parent
	each(func(e *transcript.Entry, i int, ev *transcript.Event) {
		callID, spilled := previewed[e.ID]
		if !isNamed[ev.ID] && (!spilled || ev.CallID != callID) {
			return
		}
		if e.Reply == transcript.SpillFile {
			previewed[e.Parent] = ev.CallID
		}
		d.add(e, i)
		d.texts, d.opaque = append(d.texts, readable(ev.Text)), d.opaque || readable(ev.Text) == ""
	})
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

// takeEvents erases the named events of a session, and all there that repeats them.
func (x *erasure) takeEvents(in holder, named []transcript.ID) error {
	var numbers []int64
	var entries []*transcript.Entry
	for after, loaded := int64(0), -1; loaded != len(entries); {
		loaded = len(entries)
		err := x.eachEntry(place{x.owner, in.number}, after, func(number int64, e *transcript.Entry) error {
			numbers, entries, after = append(numbers, number), append(entries, e), number
			return nil
		})
		if err != nil {
			return err
		}
	}
	d := doom(entries, named)
	calls := map[transcript.ID]bool{}
	for n, e := range entries {
		if err := x.takeFromEntry(d, numbers[n], e, calls); err != nil {
			return err
		}
	}
	for s := range d.subjects {
		if err := x.bury(in.id, s); err != nil {
			return err
		}
	}
	if err := x.takePrompts(in, d); err != nil {
		return err
	}
	return x.voidRecords(in, d)
}

// takeFromEntry notes in calls those that go, since a client's display copy of
// a result repeats its call.
func (x *erasure) takeFromEntry(d *doomed, number int64, e *transcript.Entry, calls map[transcript.ID]bool) error {
	repeats := d.quotedIn(string(e.Raw), leastQuotedBytes)
	for i, ev := range e.Events {
		repeats = repeats || ev.DisplayChars > 0 && calls[ev.Call]
		if !d.refs[ev.Ref] {
			continue
		}
		repeats, calls[ev.ID] = true, true
		body, err := x.number(`SELECT body FROM events WHERE number = ?`, number+int64(i))
		if err != nil {
			return err
		}
		x.note(ev.Ref, body, !e.Bookkeeping())
		if err := x.Exec(`UPDATE events SET `+withoutText+`, erased = ? WHERE number = ?`, x.how, number+int64(i)); err != nil {
			return err
		}
	}
	if !repeats {
		return nil
	}
	return x.Exec(`UPDATE entries SET envelope = ? WHERE number = ?`, noEnvelope, number)
}

// takePrompts takes the system prompts that repeat a text from the session's requests.
func (x *erasure) takePrompts(in holder, d *doomed) error {
	prompts := map[int64]string{}
	err := x.Query(`SELECT number, packed FROM bodies WHERE number IN (SELECT prompt FROM requests WHERE session = ?)`,
		[]any{in.number}, func(r *Row) error {
			body := r.Int64()
			prompts[body] = r.unpacked()
			return nil
		})
	for body, text := range prompts {
		if err == nil && (d.subjects[textSubject(text)] || d.quotedIn(text, leastQuotedBytes)) {
			x.bodies[body] = true
			err = x.bury(in.id, textSubject(text))
			if err == nil {
				err = x.Exec(`UPDATE requests SET prompt = NULL WHERE session = ? AND prompt = ?`, in.number, body)
			}
		}
	}
	return err
}

// voidRecords takes the text from those that may repeat what went, and counts
// the erasure on the session and on all its records.
func (x *erasure) voidRecords(in holder, d *doomed) error {
	state, err := x.state(in.number)
	if err != nil {
		return err
	}
	state.Erasures++
	records, redactors, err := x.storedRecords(in.number, 0)
	if err != nil {
		return err
	}
	gone := map[transcript.Ref]bool{}
	for _, ref := range x.refs {
		gone[ref] = true
	}
	for i, r := range records {
		if !r.Detail.Void && d.taints(r, gone) {
			x.taken.Records++
			r.Text, r.Detail.Void = transcript.PurgedText, true
			if fold := r.Detail.Fold; fold != nil {
				fold.Summary, fold.Summarized = "", transcript.ID{}
			}
		}
		r.Detail.Erasures = state.Erasures
		detail, err := json.Marshal(storedDetail{r.Detail, redactors[i]})
		if err != nil {
			return err
		}
		err = x.Exec(`UPDATE records SET detail = ?, packed = ? WHERE session = ? AND anchor = ? AND kind = ? AND key = ?`,
			string(detail), codec.Pack([]byte(r.Text)), in.number, r.Anchor[:], string(r.Kind), r.Key)
		if err != nil {
			return err
		}
	}
	return x.setState(in.number, state)
}

// taints reports whether a record may repeat a doomed text. Previews, chat
// recall and answers name the refs that they draw on.
func (d *doomed) taints(r transcript.Record, gone map[transcript.Ref]bool) bool {
	if r.Kind == transcript.FoldRecord || slices.ContainsFunc(refsIn(r.Text), func(ref transcript.Ref) bool { return gone[ref] }) {
		return true
	}
	if r.Kind != transcript.HiddenRecord {
		return d.quotedIn(r.Text, leastQuotedBytes)
	}
	// Hidden turns hold events as messages, where a text may be several blocks.
	var openings doomed
	for _, text := range d.texts {
		line, _, _ := strings.Cut(text, "\n")
		openings.texts = append(openings.texts, line)
	}
	return d.opaque || d.notes && strings.Contains(r.Text, notes.ReadTool) || openings.quotedIn(r.Text, 1)
}
