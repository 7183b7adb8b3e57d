package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/transcript"
)

// How a fold works
//
// Between folds a view only grows, so the provider's cache stays valid. When it
// has to change (foldCause says why), the planner takes out one range of whole
// iterations and puts a text in their place:
//
//	head | the fold's text | pins | recent iterations, up to the newest
//
// The head is the opening of the conversation. The range runs from there to the
// cut, so each fold covers all that earlier ones did. Pins are entries inside
// the range that stay in view, word for word and in their own roles. A shape
// holds these positions, and shrink settles it in three steps:
//
//  1. Start from the smallest valid shape: the head, the entries that pinRules
//     choose, the carriers of what is in force (see carry.go), and the newest
//     iteration. If that is too large, spill its results.
//  2. Move the cut back to keep as many recent iterations as the Policy allows.
//  3. Write the marker, and then each of the Policy's sections in its share of
//     the room. The rest stays free, so that the next fold is far off.
//
// The shape and the text are stored as one record. Later views repeat that
// record and never write the text again, so they stay the same across restarts
// and upgrades. The next fold is written from the log, not from this one's text.

const (
	// The newest iteration is squeezed to squeezedShare once it would leave the
	// index less than leastIndexShare.
	leastIndexShare = 0.12
	squeezedShare   = 0.60

	// A fold that cannot reach the budget must save this share of the request,
	// or it is not worth the cache that it breaks.
	leastGain = 0.15
)

// shrink makes a fold, unless it would gain too little.
func (d *draft) shrink(cause string) {
	d.folding = true
	before := len(d.fresh)
	p := d.path
	defer clear(p.counted)
	head := p.head(d.KeepFirst)
	if d.fold != nil && d.shape.head >= p.compacted {
		head = min(head, d.shape.head) // what was folded stays folded
	}
	thinkingFrom := d.thinkingFrom
	if d.Thinking == transcript.BoundThinking && p.lastReply >= 0 {
		d.thinkingFrom = p.iterationEnd(p.lastReply)
	}

	bare := d.shapeAt(head, max(head, d.shape.cut, p.newest()))
	markerTokens := 0
	if d.foldedTurns(bare) > 0 {
		markerTokens = d.textTokens(d.marker(bare, cause, d.window()))
		d.shedding = true
		defer func() { d.shedding = false }()
	}
	d.spillGiants(bare)
	smallest := d.carry(bare, share(d.free(bare)-markerTokens, standingShare))
	d.squeeze(smallest, markerTokens)
	if len(smallest.carriers) > 0 && !d.fits(smallest, markerTokens+namesTokens) {
		// The newest iteration cannot shrink, so the standing items give way.
		smallest = d.carry(bare, d.room-d.total(bare)-markerTokens-namesTokens)
	}

	s := smallest
	if cause != causeReset {
		s = d.keepRecent(smallest, markerTokens)
	}
	// A marker can cost more than the little that there is to fold.
	futile := cause != causeMode && d.fold == nil && !d.fits(s, markerTokens) &&
		d.total(s)+markerTokens >= d.total(d.shape)
	if d.Lenient && cause == causeBudget && !d.fits(s, markerTokens) {
		now := d.total(d.shape) + d.foldTokens()
		futile = now-d.total(s)-markerTokens < share(now+d.FixedTokens, leastGain)
	}
	// Every old turn may be a carrier. Only a fold can trim them, though it omits none.
	trimsOnly := len(s.trims) > 0 && d.total(s)+markerTokens < d.total(d.shape)
	if (d.foldedTurns(s) > 0 || trimsOnly) && !futile {
		d.foldTo(s, cause)
		if d.fold != nil && slices.Contains(d.fresh[before:], d.fold) {
			d.resolvePointers(0)
		}
	}

	// Bound thinking is dropped only if something that was already sent has changed.
	changedSent := slices.ContainsFunc(d.fresh[before:], func(r *transcript.Record) bool {
		return r.Kind == transcript.FoldRecord || r.Anchor == d.anchor()
	})
	if changedSent && d.thinkingFrom > thinkingFrom {
		record, _ := DropThinking(p)
		d.fresh = append(d.fresh, &record)
	} else {
		d.thinkingFrom = thinkingFrom
	}
}

// free is the room that the head and the pins leave.
func (d *draft) free(s shape) int {
	s.cut = len(d.path.entries)
	return d.room - d.total(s)
}

func share(tokens int, fraction float64) int { return int(float64(tokens) * fraction) }

// keepRecent keeps as many whole iterations before the newest as the policy allows.
func (d *draft) keepRecent(smallest shape, markerTokens int) shape {
	p, best := d.path, smallest
	keep := d.Policy.Keep(d.free(smallest), markerTokens)
	kept := 0
	for i := len(p.entries) - 1; i > smallest.head && i >= d.shape.cut; i-- {
		kept += d.tokensIn(shape{}, i)
		if _, pinned := slices.BinarySearch(smallest.pins, i); pinned {
			kept -= d.tokensIn(smallest, i)
		}
		if i >= smallest.cut || !p.nodes[i].startsIteration {
			continue
		}
		s := d.until(smallest, i)
		if kept > keep || d.MaxMessages > 0 && d.messages(s) > d.MaxMessages/2 ||
			d.foldedTurns(s) == 0 || d.Thinking == transcript.LeadingThinking && !d.fits(s, markerTokens) {
			break
		}
		best = s
	}
	return best
}

func (d *draft) foldedTurns(s shape) int {
	turns := d.path.turnsBefore(s.cut) - d.path.turnsBefore(s.head)
	for _, i := range s.pins {
		turns -= d.path.turns(i)
	}
	return turns
}

// foldTo makes the record for a fold of that shape, unless it would only
// repeat the one in force.
func (d *draft) foldTo(s shape, cause string) {
	entries := d.path.entries
	fold := &transcript.Fold{
		Window: d.window() + 1, First: entries[s.head].ID, Last: entries[s.cut-1].ID,
		Turns: d.foldedTurns(s), Mode: string(d.Mode), Budget: d.Budget, Cause: cause,
	}
	for _, i := range s.pins {
		fold.Pins = append(fold.Pins, entries[i].ID)
		for _, ev := range entries[i].Events {
			if trim, ok := s.trims[ev.ID]; ok {
				fold.Trims = append(fold.Trims, trim)
			}
		}
	}
	for _, item := range s.unshown {
		fold.Unshown = append(fold.Unshown, d.path.refOf(item))
	}
	fold.Unshown = slices.Compact(fold.Unshown)
	d.carrySummary(fold)
	text := (&Folding{draft: d, shape: s, detail: fold}).text()
	forced := cause == causeMode || cause == causeLowerBudget || cause == causeReset || cause == causePurge
	if d.fold != nil && !forced && fold.Turns == d.fold.Detail.Fold.Turns &&
		d.total(s)+d.textTokens(text) >= d.total(d.shape)+d.foldTokens() {
		d.need = nil
		return
	}
	d.shape, d.fold = s, &transcript.Record{
		Anchor: d.anchor(), Kind: transcript.FoldRecord, Key: strconv.Itoa(fold.Window),
		Text: text, Detail: transcript.Detail{Fold: fold},
	}
	d.fresh = append(d.fresh, d.fold)
}
