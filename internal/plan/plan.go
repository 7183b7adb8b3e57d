// Package plan decides what a model is sent. It is pure: the view depends on
// one path through the log, the records and the settings, and on nothing else.
//
// Start at [Next]. docs/how-it-works.md states the guarantees.
package plan

import (
	"fmt"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Plan is the view for one model call.
type Plan struct {
	View       transcript.View
	Tokens     int // of the whole request
	FullTokens int // had nothing been folded or spilled
	Window     int
	Fold       *transcript.Fold // the one in force, or nil

	// New holds the records that the view depends on and that are not stored
	// yet. They must be durable before the view is sent.
	New []transcript.Record

	// Need is set if the fold wants a summary. The plan is valid without it.
	Need *SummaryNeed
}

// BudgetError says that the smallest valid view is over the budget.
type BudgetError struct{ Need, Budget int }

func (e *BudgetError) Error() string {
	return fmt.Sprintf("the pinned messages need %d tokens, and the budget is %d", e.Need, e.Budget)
}

// Next plans the view of path. Records of other branches are ignored. With a
// *BudgetError it also returns the smallest valid view.
func Next(path *Path, records []transcript.Record, settings Settings, call Call) (Plan, error) {
	d := newDraft(path, records, settings, call)
	if len(path.entries) > 0 && !call.Frozen {
		if cause := d.grow(); cause != "" {
			d.shrink(cause)
			d.remind()
		}
		d.recall()
	}
	plan := d.finish()
	if !call.Lenient && !d.fits(d.shape, d.foldTokens()) {
		return plan, &BudgetError{Need: plan.Tokens, Budget: settings.Budget}
	}
	return plan, nil
}

// Grown is [Next] for a view that is the last one with the new entries after it,
// whole. It reports false, without the work of a fold, for any other.
func Grown(path *Path, records []transcript.Record, settings Settings, call Call) (Plan, bool) {
	d := newDraft(path, records, settings, call)
	if d.grow() != "" || len(d.fresh) > 0 {
		return Plan{}, false
	}
	plan := d.finish()
	return plan, len(plan.New) == 0
}

// grow adds a reminder if one is due, and gives the cause of a fold if one is.
func (d *draft) grow() (cause string) {
	if cause = d.foldCause(); d.Mode == Notes && (cause == "" || cause == causeBudget) {
		d.remind()
		return d.foldCause()
	}
	return cause
}

// DropThinking gives the record that takes all thinking so far out of the
// path's views, and false if the path has no reply.
func DropThinking(path *Path) (transcript.Record, bool) {
	if path.lastReply < 0 {
		return transcript.Record{}, false
	}
	return transcript.Record{Anchor: path.entries[path.lastReply].ID, Kind: transcript.ThinkingRecord}, true
}

// The causes of a fold.
const (
	causeBudget      = "budget"
	causeMessages    = "message limit"
	causeLowerBudget = "lower budget"
	causeOverflow    = "context overflow"
	causeReset       = "new_context"
	causePurge       = "purge"
	causeMode        = "change of mode"
)

// foldCause says why the view must change, or "" if it may simply grow.
func (d *draft) foldCause() string {
	recallTokens, recallOverflows := d.recallReserve()
	unused := d.room - d.Policy.FoldAt(d.room, d.Call)
	switch {
	case d.fold != nil && d.mustRefold():
		return causePurge
	case d.fold != nil && d.fold.Detail.Fold.Mode != string(d.Mode):
		return causeMode
	case d.fold != nil && d.Budget < d.fold.Detail.Fold.Budget:
		return causeLowerBudget
	case d.resetAsked():
		return causeReset
	case !d.fits(d.shape, d.foldTokens()+recallTokens+unused):
		if d.mustRefold() {
			return causePurge
		}
		if d.Ceiling > 0 && d.Ceiling < d.Budget {
			return causeOverflow
		}
		if d.Budget < d.SentBudget {
			return causeLowerBudget
		}
		return causeBudget
	case recallOverflows || d.MaxMessages > 0 && d.messages(d.shape) > d.MaxMessages:
		return causeMessages
	}
	return ""
}

// recallSentence tells the model how to get back what is named.
func (r Reach) recallSentence() string {
	switch r {
	case ByToolsOrShell:
		return "Nothing is lost: history_search finds any of it and history_read returns a ref (r-…) whole; " +
			"in a shell they are `unelide search` and `unelide read`."
	case ByAsking:
		return "Nothing is lost: the user can look up any of it, or any ref (r-…), if you ask."
	}
	return "Nothing is lost: history_search finds any of it and history_read returns a ref (r-…) whole, " +
		"so recall before you run something again."
}

// readHint tells the model how to get back one event.
func (r Reach) readHint(ref transcript.Ref) string {
	switch r {
	case ByToolsOrShell:
		return "history_read (or `unelide read`) " + string(ref) + " has all of it"
	case ByAsking:
		return "the user can look up all of it as " + string(ref)
	}
	return "history_read " + string(ref) + " has all of it"
}

func size(text string) string { return textutil.Count(textutil.Chars(text), "character") }
