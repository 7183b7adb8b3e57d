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
		ev.Text, ev.Handle, ev.Images, ev.Documents, ev.OpaqueTokens = transcript.PurgedText, "", 0, 0, 0
		if ev.Kind == transcript.Call { // providers parse arguments
			ev.Text = `{"input":"` + transcript.PurgedText + `"}`
		}
	}
	return &clean
}

// afterErasure makes the draft fit to send when an erasure has changed its past.
// Voided has the kind of each record on the path that lost its text.
func (d *draft) afterErasure(records []transcript.Record, voided []transcript.RecordKind) {
	// Without its hidden turns, all that followed them is a new branch, so the
	// erased fold may no longer be on the path.
	branched := slices.Contains(voided, transcript.HiddenRecord)
	void := d.fold != nil && d.fold.Detail.Void
	if void {
		fold := *d.fold
		fold.Text = d.marker(d.shape, causePurge, fold.Detail.Fold.Window-1)
		d.fold, d.erasedWindow = &fold, fold.Detail.Fold.Window
	}
	// Bound thinking is signed against the text before it, and tied thinking may have lost
	// the hidden call after it. Either goes, once for each erasure.
	key, dropped := causePurge+"/"+strconv.Itoa(d.Erasures), false
	for _, r := range records {
		if f := r.Detail.Fold; f != nil && r.Detail.Void && branched && (void || d.fold == nil) {
			d.erasedWindow = max(d.erasedWindow, f.Window)
		}
		if r.Kind == transcript.ThinkingRecord && r.Key == key {
			_, on := d.path.Position(r.Anchor)
			dropped = dropped || on
		}
	}
	unbound := d.Thinking == transcript.BoundThinking && (len(voided) > 0 || d.path.purged)
	orphaned := branched && d.path.lastReply >= 0 && d.path.entries[d.path.lastReply].Rules.TiedThinking
	if dropped || !unbound && !orphaned {
		return
	}
	if record, ok := DropThinking(d.path); ok {
		record.Key, d.thinkingFrom = key, d.path.iterationEnd(d.path.lastReply)
		if !d.Frozen {
			d.fresh = append(d.fresh, &record)
		}
	}
}

// mustRefold reports whether an erasure took the fold that was in force.
func (d *draft) mustRefold() bool { return d.erasedWindow > 0 && (d.fold == nil || d.fold.Detail.Void) }
