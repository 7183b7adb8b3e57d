// Package plan decides what a model is sent. It is pure: the view depends on
// one path through the log, the records and the settings, and on nothing else.
//
// Start at [Next]. fold.go explains how a fold is made, and
// docs/how-it-works.md states the guarantees.
package plan

import (
	"fmt"

	"github.com/unelide/unelide/internal/transcript"
)

// Plan is the view for one model call.
type Plan struct {
	View       transcript.View
	Tokens     int     // of the whole request
	FullTokens int     // had nothing been folded or spilled
	Correction float64 // both of those, over the bare estimate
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
		switch cause := d.grow(); cause {
		case "":
		case causeLapsed, causeTaskEnded:
			d = d.foldEarly(records, call, cause)
		default:
			d.dropCredit()
			d.shrink(cause)
			d.remind()
		}
		d.addChatRecall()
	}
	plan := d.finish()
	if !call.Lenient && !d.fits(d.shape, d.foldTokens()) {
		return plan, &BudgetError{Need: plan.Tokens, Budget: settings.Budget}
	}
	return plan, nil
}

// Grown is a cheap [Next] for the usual case, in which the view is the last one
// plus the new entries. It reports false if the view needs any new record.
func Grown(path *Path, records []transcript.Record, settings Settings, call Call) (Plan, bool) {
	d := newDraft(path, records, settings, call)
	if d.grow() != "" || len(d.fresh) > 0 {
		return Plan{}, false
	}
	plan := d.finish()
	return plan, len(plan.New) == 0
}

// Needed picks the records that a view of path depends on, and may be given their
// outlines. A plan from erased and then whole, in that order, equals one from all
// the records. The first lists the folds that lost their text, of which outlines will do.
func Needed(path *Path, records []transcript.Record) (erased, whole []transcript.Record) {
	inForce, foldAt := -1, -1
	for i := range records {
		r := &records[i]
		at, on := path.Position(r.Anchor)
		switch {
		case r.Kind != transcript.FoldRecord:
			if on {
				whole = append(whole, *r)
			}
			continue
		case on && at >= foldAt:
			inForce, foldAt = i, at
		}
		if r.Detail.Void {
			erased = append(erased, *r)
		}
	}
	if inForce >= 0 {
		whole = append(whole, records[inForce])
	}
	return erased, whole
}

// grow adds a reminder if one is due, and gives the cause of a fold if one is.
func (d *draft) grow() (cause string) {
	d.resolvePointers(d.Sent)
	d.showInherited()
	cause = d.foldCause()
	if d.Mode == Notes && (cause == "" || cause == causeBudget) {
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
	causeLapsed      = "cache lapsed"
	causeTaskEnded   = "end of task"
)

// foldCause says why the view must change, or "" if it may simply grow.
func (d *draft) foldCause() string {
	recallTokens, recallOverflows := d.recallReserve()
	unused := d.room - d.Policy.FoldAt(d.room, MidTask)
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
	return d.earlyCause()
}
