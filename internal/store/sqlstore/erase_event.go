package sqlstore

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// holder is a session that an erasure takes something from.
type holder struct {
	number int64
	id     string
}

// takeEvents erases the named events of a session, and all there that repeats them.
func (x *erasure) takeEvents(in holder, named []transcript.ID) error {
	log, err := x.scanSession(in)
	if err != nil {
		return err
	}
	d := log.doom(named, x.gone)
	calls := map[transcript.ID]bool{}
	for n, e := range log.entries {
		if err := x.takeFromEntry(in, d, log.numbers[n], e, calls); err != nil {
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
func (x *erasure) takeFromEntry(in holder, d *doomed, number int64, e *transcript.Entry, calls map[transcript.ID]bool) error {
	repeats := d.quotedBy(e, 0, true)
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
		if !e.Bookkeeping() {
			x.taken.Singles = append(x.taken.Singles, store.ErasedEvent{Ref: ev.Ref, Kind: ev.Kind, Session: in.id})
		}
		if err := x.Exec(`UPDATE events SET `+withoutText+`, erased = ? WHERE number = ?`, x.how, number+int64(i)); err != nil {
			return err
		}
	}
	if !repeats {
		return nil
	}
	if err := x.freed.collect(x, `SELECT envelope FROM entries WHERE number = ?`, number); err != nil {
		return err
	}
	return x.Exec(`UPDATE entries SET envelope = ? WHERE number = ?`, noEnvelope, number)
}

// takePrompts takes the system prompts that repeat a text from the session's requests.
func (x *erasure) takePrompts(in holder, d *doomed) error {
	prompts := map[int64]string{}
	err := x.Query(`SELECT number, packed FROM bodies WHERE number IN (SELECT prompt FROM requests WHERE session = ?)`,
		[]any{in.number}, func(r *Row) error {
			body := r.Int64()
			prompts[body] = x.readText(r)
			return nil
		})
	for body, text := range prompts {
		if err == nil && (d.subjects[textSubject(text)] || text != "" && slices.Contains(d.texts, readable(text)) || d.texts.quotedIn(text, leastQuotedBytes)) {
			x.bodies[body] = true
			err = x.bury(in.id, textSubject(text))
			if err == nil {
				err = x.Exec(`UPDATE requests SET prompt = NULL WHERE session = ? AND prompt = ?`, in.number, body)
			}
		}
	}
	return err
}

type recordKey struct {
	in     holder
	anchor transcript.ID
	kind   transcript.RecordKind
	key    string
}

// voidRecords takes the text from those that may repeat what went, and counts
// the erasure on the session and on all its records.
func (x *erasure) voidRecords(in holder, d *doomed) error {
	state, err := x.state(in.number)
	if err != nil {
		return err
	}
	state.Erasures++
	records, redactors, err := x.storedRecords(in.number)
	if err != nil {
		return err
	}
	x.checked[in] = len(x.refs)
	for i, r := range records {
		if !r.Detail.Void && d.taints(r, x.gone) {
			if key := (recordKey{in, r.Anchor, r.Kind, r.Key}); !x.voided[key] {
				x.voided[key] = true
				x.taken.Records++
			}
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
	if r.Kind == transcript.FoldRecord || r.Kind == transcript.FilesRecord ||
		slices.ContainsFunc(refsIn(r.Text), func(ref transcript.Ref) bool { return gone[ref] }) {
		return true
	}
	if r.Kind != transcript.HiddenRecord {
		return d.texts.quotedIn(r.Text, leastQuotedBytes)
	}
	// Hidden turns hold events as messages, where a text may be several blocks.
	var openings quotable
	for _, text := range d.texts {
		line, _, _ := strings.Cut(text, "\n")
		openings = append(openings, line)
	}
	return d.opaque || d.notes && strings.Contains(r.Text, notes.ReadTool) || openings.quotedIn(r.Text, 1)
}
