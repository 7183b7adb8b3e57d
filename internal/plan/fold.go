package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/transcript"
)

const (
	// The newest iteration is squeezed to squeezedShare once it would leave the
	// index less than leastIndexShare.
	leastIndexShare = 0.12
	squeezedShare   = 0.60

	// A fold that cannot reach the budget must save this share of the request,
	// or it is not worth the cache that it breaks.
	leastGain = 0.15
)

// shrink folds deep, and spills more if the pins alone are too large.
func (d *draft) shrink(cause string) {
	d.folding = true
	before := len(d.fresh)
	p := d.path
	defer clear(p.counted)
	head := p.head(d.KeepFirst)
	if d.fold != nil && d.shape.head >= p.compacted {
		head = min(head, d.shape.head) // what was folded stays folded
	}
	thinking := d.thinking
	if d.Thinking == transcript.BoundThinking && p.lastReply >= 0 {
		d.thinking = p.iterationEnd(p.lastReply)
	}

	smallest := p.shapeAt(head, max(head, d.shape.cut, p.newest()), d.Thinking)
	markerTokens := 0
	if d.foldedTurns(smallest) > 0 {
		markerTokens = d.textTokens(d.marker(smallest, cause, d.window()))
	}
	d.squeeze(smallest, markerTokens)

	s := smallest
	if cause != causeReset {
		s = d.deepCut(smallest, markerTokens)
	}
	// A marker can cost more than the little that there is to fold.
	futile := cause != causeMode && d.fold == nil && !d.fits(s, markerTokens) &&
		d.total(s)+markerTokens >= d.total(d.shape)
	if d.Lenient && cause == causeBudget && !d.fits(s, markerTokens) {
		now := d.total(d.shape) + d.foldTokens()
		futile = now-d.total(s)-markerTokens < share(now+d.FixedTokens, leastGain)
	}
	if d.foldedTurns(s) > 0 && !futile {
		d.foldTo(s, cause)
	}

	changedSent := slices.ContainsFunc(d.fresh[before:], func(r *transcript.Record) bool {
		return r.Kind == transcript.FoldRecord || r.Anchor == d.anchor()
	})
	if changedSent && d.thinking > thinking {
		record, _ := DropThinking(p)
		d.fresh = append(d.fresh, &record)
	} else {
		d.thinking = thinking
	}
}

// free is the room that the pins before the cut leave.
func (d *draft) free(s shape) int {
	s.cut = len(d.path.entries)
	return d.room - d.total(s)
}

func share(tokens int, fraction float64) int { return int(float64(tokens) * fraction) }

// deepCut keeps as many whole iterations before the newest as the policy allows.
func (d *draft) deepCut(smallest shape, markerTokens int) shape {
	p, best := d.path, smallest
	keep := d.Policy.Keep(d.free(smallest), markerTokens)
	kept := 0
	for i := len(p.entries) - 1; i > smallest.head && i >= d.shape.cut; i-- {
		if _, pinned := slices.BinarySearch(smallest.pins, i); !pinned {
			kept += d.tokens(i)
		}
		if i >= smallest.cut || !p.nodes[i].starts {
			continue
		}
		s := p.shapeAt(smallest.head, i, d.Thinking)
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
	}
	d.carrySummary(fold)
	text := (&Folding{draft: d, shape: s, detail: fold}).text()
	forced := cause == causeMode || cause == causeLowerBudget || cause == causeReset || cause == causePurge
	if d.fold != nil && !forced && fold.Turns == d.fold.Detail.Fold.Turns && d.textTokens(text) >= d.foldTokens() {
		d.need = nil
		return
	}
	d.shape, d.fold = s, &transcript.Record{
		Anchor: d.anchor(), Kind: transcript.FoldRecord, Key: strconv.Itoa(fold.Window),
		Text: text, Detail: transcript.Detail{Fold: fold},
	}
	d.fresh = append(d.fresh, d.fold)
}
