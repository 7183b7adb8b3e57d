package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
)

// How a fold divides the room that the pinned start leaves. The rest stays
// free, so that the next fold is far off.
const (
	keptShare  = 0.17
	indexShare = 0.45

	// The newest iteration is squeezed to squeezedShare once it would leave the
	// index less than leastIndexShare.
	leastIndexShare = 0.12
	squeezedShare   = 0.60

	// A fold that cannot reach the budget must save this share of the request,
	// or it is not worth the cache that it breaks.
	leastGain = 0.15

	mostIndexTokens  = 16_000
	smallIndexTokens = 1_000 // an index this small need not be smaller than what it replaces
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
		markerTokens = d.textTokens(d.marker(smallest, cause))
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

// deepCut keeps as many whole iterations before the newest as fit the kept share.
func (d *draft) deepCut(smallest shape, markerTokens int) shape {
	p, best := d.path, smallest
	keep := share(d.free(smallest), keptShare)
	if d.Rival != nil && d.Rival.Slide {
		keep = d.free(smallest) - markerTokens
	}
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
	text := d.marker(s, cause)
	tokens := d.indexTokens(s, text)
	switch summary := d.summary(s, fold, tokens); {
	case d.Mode != Marker:
		text += d.index(s, tokens, summary)
	case d.Rival != nil && d.Rival.Lines != nil:
		text += d.Rival.Lines(entries[s.head:s.cut], tokens)
	}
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

// marker opens a fold. It holds nothing from the conversation.
func (d *draft) marker(s shape, cause string) string { return d.markerOf(s, cause, d.window()) }

// markerOf opens the fold that ends a window.
func (d *draft) markerOf(s shape, cause string, window int) string {
	earlier := "window 1"
	if window > 1 {
		earlier = fmt.Sprintf("windows 1-%d", window)
	}
	if cause != causeBudget {
		earlier += "; cause: " + cause
	}
	return fmt.Sprintf("[earlier %d turns omitted]\nThis is context window %d (folded: %s). %s",
		d.foldedTurns(s), window+1, earlier, d.Reach.recallSentence())
}

// indexTokens is the most that may follow the marker in a fold of that shape.
func (d *draft) indexTokens(s shape, marker string) int {
	folded := 0
	for _, n := range d.path.nodes[s.head:s.cut] {
		folded += n.total()
	}
	left := d.room - d.total(s) - d.textTokens(marker) - 1
	most := min(left, share(d.free(s), indexShare), mostIndexTokens)
	if d.Mode == Notes { // the agent's notes may be most of what there is
		return most
	}
	return min(most, max(folded/2, smallIndexTokens))
}

func (d *draft) index(s shape, tokens int, summary string) string {
	p := d.path
	in := index.Input{Entries: p.entries, From: s.head, To: s.cut, Pins: s.pins, Tokens: tokens, Count: p.counter.Text, Summary: summary}
	if d.Mode == Notes {
		in.Notes = notes.Of(p.entries).Notes
	}
	for _, i := range s.shown(len(p.entries)) {
		in.Shown = append(in.Shown, d.item(i))
	}
	return p.journal.Write(in)
}
