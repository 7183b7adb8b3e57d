package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/transcript"
)

// withoutPurged gives a copy of an entry in which nothing can read what was purged.
func withoutPurged(e *transcript.Entry) *transcript.Entry {
	clean := *e
	clean.Raw, clean.Wire, clean.Events = nil, nil, slices.Clone(e.Events)
	for i := range clean.Events {
		ev := &clean.Events[i]
		if !ev.Purged {
			continue
		}
		ev.Text, ev.Handle, ev.Images, ev.OpaqueTokens = transcript.PurgedText, "", 0, 0
		if ev.Kind == transcript.Call { // providers parse arguments
			ev.Text = `{"input":"` + transcript.PurgedText + `"}`
		}
	}
	return &clean
}

// voids is what an erasure has left of the records on a path.
type voids struct {
	some   bool
	hidden bool // turns went, so all that followed them is a new branch
}

// skips notes a void record, and reports whether the view goes without it. A
// fold keeps its shape until the next one is stored.
func (v *voids) skips(r *transcript.Record) bool {
	if !r.Detail.Void {
		return false
	}
	v.some, v.hidden = true, v.hidden || r.Kind == transcript.HiddenRecord
	return r.Kind != transcript.FoldRecord
}

// afterErasure makes the draft fit to send when an erasure has changed its past.
func (d *draft) afterErasure(records []transcript.Record) {
	void := d.fold != nil && d.fold.Detail.Void
	if void {
		fold := *d.fold
		fold.Text = d.marker(d.shape, causePurge, fold.Detail.Fold.Window-1)
		d.fold, d.lostWindow = &fold, fold.Detail.Fold.Window
	}
	key, dropped := causePurge+"/"+strconv.Itoa(d.Erasures), false
	for _, r := range records {
		if f := r.Detail.Fold; f != nil && r.Detail.Void && d.voids.hidden && (void || d.fold == nil) {
			d.lostWindow = max(d.lostWindow, f.Window)
		}
		if r.Kind == transcript.ThinkingRecord && r.Key == key {
			_, on := d.path.Position(r.Anchor)
			dropped = dropped || on
		}
	}
	if d.Thinking != transcript.BoundThinking || dropped || !d.voids.some && !d.path.purged {
		return
	}
	if record, ok := DropThinking(d.path); ok {
		record.Key, d.thinking = key, d.path.iterationEnd(d.path.lastReply)
		if !d.Frozen {
			d.fresh = append(d.fresh, &record)
		}
	}
}

// mustRefold reports whether an erasure took the fold that was in force.
func (d *draft) mustRefold() bool { return d.lostWindow > 0 && (d.fold == nil || d.fold.Detail.Void) }
