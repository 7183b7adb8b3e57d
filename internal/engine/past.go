package engine

import (
	"slices"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

const (
	// mostUnread bounds the rows that wait to be read back, since a failed write never is.
	// It must cover a full queue, or an old row would come back as the latest.
	mostUnread = 2 * mostQueued
	// An overflow may have been a passing fault. Trying the budget again costs one
	// refusal, so a ceiling is kept for only so many folds.
	ceilingFolds = 8
)

// past is what a session's earlier views left in the store. Requests hold
// copies of it, so its slices are appended to or replaced, and never edited.
type past struct {
	loaded  bool
	cursor  store.Cursor
	leaf    transcript.ID // the session's, at the last sync
	expires time.Time

	records  []transcript.Record // as outlines: those read from the store, and then this process's own
	read     int                 // how many of them were read
	hiddenAt []transcript.ID     // the anchors of the hidden records, in the order learnt

	sent   []sentView           // oldest first
	unread []transcript.Request // this process's own rows, until they are read back

	last         transcript.Request // to a provider, without its prompt and tools
	lastTerms    transcript.Terms
	ceilingSince int // the window in which the ceiling was learnt
}

type sentView struct {
	leaf   transcript.ID
	budget int
}

// apply takes in what was stored since the cursor. After an erasure the changes
// hold all that is left, so the past starts again.
func (p *past) apply(changes store.Changes) {
	if changes.Next.Erasures != p.cursor.Erasures {
		*p = past{}
	}
	p.loaded, p.cursor, p.leaf, p.expires = true, changes.Next, changes.Leaf, changes.Expires
	if len(changes.Records) > 0 {
		p.merge(changes.Records)
	}
	for _, row := range changes.Requests {
		own := slices.IndexFunc(p.unread, func(own transcript.Request) bool { return own.Leaf == row.Leaf && own.Time.Equal(row.Time) })
		if own < 0 {
			p.note(row)
		} else {
			p.unread = slices.Concat(p.unread[:own], p.unread[own+1:])
		}
	}
}

// merge puts records in the order stored, which all processes then agree on.
func (p *past) merge(stored []transcript.Record) {
	own := slices.Clone(p.records[p.read:])
	for _, r := range stored {
		if i := slices.IndexFunc(own, sameKey(r)); i >= 0 {
			own = slices.Delete(own, i, i+1)
		} else {
			p.noteHidden(r)
		}
	}
	p.records = slices.Concat(p.records[:p.read], stored, own)
	p.read += len(stored)
}

// addOwn adds this process's records, unless a sync has read them back already.
func (p *past) addOwn(records []transcript.Record) {
	known := p.records
	for _, r := range records {
		if !slices.ContainsFunc(known, sameKey(r)) {
			p.records = append(p.records, r.Outline())
			p.noteHidden(r)
		}
	}
}

func sameKey(a transcript.Record) func(transcript.Record) bool {
	return func(b transcript.Record) bool { return keyOf(&a) == keyOf(&b) }
}

func (p *past) noteHidden(r transcript.Record) {
	if r.Kind == transcript.HiddenRecord {
		p.hiddenAt = append(p.hiddenAt, r.Anchor)
	}
}

// note takes in a request's row. One from compact names no format: it went to
// no provider, so it leaves what was learnt from the provider alone.
func (p *past) note(row transcript.Request) {
	terms := row.Terms()
	p.sent = append(p.sent, sentView{row.Leaf, terms.Budget})
	if row.API == "" {
		return
	}
	if terms.Ceiling != p.lastTerms.Ceiling {
		p.ceilingSince = row.Window
	}
	row.Prompt, row.Tools = "", ""
	p.last, p.lastTerms = row, terms
}

// noteOwn is note for a row that this process is about to store.
func (p *past) noteOwn(row transcript.Request) {
	p.note(row)
	p.unread = append(p.unread[max(0, len(p.unread)-mostUnread):], transcript.Request{Leaf: row.Leaf, Time: row.Time})
}

// calibration gives what was learnt of a model, as far as it holds under a budget.
func (p *past) calibration(model string, budget int) transcript.Calibration {
	if p.last.Model != model {
		return transcript.Calibration{}
	}
	known := p.lastTerms.Calibration
	if budget > p.lastTerms.Budget || p.last.Window-p.ceilingSince >= ceilingFolds {
		known.Ceiling = 0
	}
	return known
}

// cacheLapsed reports whether the session has been idle for longer than its provider's cache lasts.
func (p *past) cacheLapsed(r *wire.Request, settings plan.Settings) bool {
	return !p.last.Time.IsZero() && settings.Lapses(time.Since(p.last.Time), r.CacheLifetime)
}

// inform tells the planner of erasures, and how much of path was sent before.
func (p *past) inform(call plan.Call, path *plan.Path) plan.Call {
	call.Erasures = p.cursor.Erasures
	for _, sent := range slices.Backward(p.sent) {
		if at, ok := path.Position(sent.leaf); ok && at >= call.Sent {
			call.Sent, call.SentBudget = at+1, sent.budget
		}
	}
	return call
}
