package plan

import (
	"math"
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// draft is a view while it is being planned. It starts as the records left it.
type draft struct {
	Settings
	Call
	path   *Path
	room   int // estimated tokens that the messages may take
	credit int // the part of room that takeCredit added

	sentTokens int // of the shown entries before Sent, if [Extend] knows them

	shape    shape
	fold     *transcript.Record                   // the one in force, or nil
	spills   map[transcript.ID]*transcript.Record // by the event that they replace
	asidesAt map[int][]*transcript.Record         // by their anchor's position
	pinned   []int                                // the entries that pin records hang on
	need     *SummaryNeed

	thinkingFrom int // entries before this position go without their thinking
	erasedWindow int // the window that an erased fold opened, or 0

	fresh    []*transcript.Record // made for this view
	checked  map[int]bool         // entries whose results have been compared with their size limits
	folding  bool                 // the cached prefix is lost anyway, so results that were sent may spill
	shedding bool                 // turns are about to fold, so inherited files give way to the fold's own
}

// newDraft applies the stored records that hang on the path.
func newDraft(path *Path, records []transcript.Record, settings Settings, call Call) *draft {
	correction := call.Correction
	call.Correction = max(1, correction)
	if settings.Policy == nil {
		settings.Policy = Deep{}
	}
	limit := settings.Budget
	if call.Ceiling > 0 {
		limit = min(limit, call.Ceiling)
	}
	d := &draft{
		Settings: settings, Call: call, path: path,
		room:   int(float64(limit)/call.Correction) - call.FixedTokens,
		spills: map[transcript.ID]*transcript.Record{}, checked: map[int]bool{}, asidesAt: map[int][]*transcript.Record{},
	}
	foldAt := -1
	var voided []transcript.RecordKind
	for i := range records {
		r := &records[i]
		at, ok := path.Position(r.Anchor)
		if !ok {
			continue
		}
		if r.Detail.Void {
			voided = append(voided, r.Kind)
			if r.Kind != transcript.FoldRecord { // an erased fold keeps its shape until the next is stored
				continue
			}
		}
		switch r.Kind {
		case transcript.SpillRecord:
			d.spills[r.Detail.Target] = r
		case transcript.ReminderRecord, transcript.RecallRecord, transcript.FilesRecord:
			d.asidesAt[at] = append(d.asidesAt[at], r)
		case transcript.PinRecord:
			d.pinned = append(d.pinned, at)
		case transcript.ThinkingRecord:
			d.thinkingFrom = max(d.thinkingFrom, path.iterationEnd(at))
		case transcript.FoldRecord:
			if at >= foldAt {
				d.fold, foldAt = r, at
			}
		}
	}
	if d.fold != nil {
		f := d.fold.Detail.Fold
		d.shape = shape{head: path.places[f.First], cut: path.places[f.Last] + 1}
		for _, id := range f.Pins {
			d.shape.pins = append(d.shape.pins, path.places[id])
		}
		d.shape.trims = make(map[transcript.ID]transcript.Trim, len(f.Trims))
		for _, trim := range f.Trims {
			d.shape.trims[trim.Event] = trim
		}
	}
	d.takePins()
	for _, r := range d.Policy.Rewrite(path) {
		d.spills[r.Detail.Target], d.fresh = &r, append(d.fresh, &r)
	}
	d.afterErasure(records, voided)
	if call.Lenient && len(path.entries) > 0 && call.Ceiling == 0 {
		d.leaveRoomToWork()
	}
	d.takeCredit(correction)
	return d
}

// leaveRoomToWork stretches a budget that the prompt and pins all but fill.
// Held to it, every request would fold and every result shrink to a stub.
func (d *draft) leaveRoomToWork() {
	const leastRoom = 4_000
	p := d.path
	head := p.head(d.KeepFirst)
	pins := d.shapeAt(head, max(head, p.newest()))
	pins.cut = len(p.entries)
	pinned := 0
	for _, i := range d.shown(pins) {
		if i >= p.ignored && !has(p.entries[i], transcript.Result) {
			pinned += p.nodes[i].total() - d.giantTokens(i)
		}
	}
	if fixed := d.FixedTokens + pinned; d.room-pinned < fixed/8 {
		d.room = pinned + max(fixed/4, min(leastRoom, d.Budget))
	}
}

// item gives entry i as the view would show it.
func (d *draft) item(i int) transcript.Item {
	e := d.path.entries[i]
	if (i >= d.Sent || d.folding) && !d.checked[i] && !d.Frozen && i >= d.path.ignored {
		d.checked[i] = true
		d.spillOversized(i)
	}
	it := transcript.Item{Entry: e, Position: i, DropThinking: i < d.thinkingFrom && has(e, transcript.Thinking)}
	for j := range e.Events {
		if ev := &e.Events[j]; ev.Purged && ev.Kind == transcript.Thinking {
			it.DropThinking = true
		} else if ev.Purged {
			it.Swaps = append(it.Swaps, transcript.Swap{Event: j, Text: ev.Text})
		} else if r := d.spills[ev.ID]; r != nil && !d.path.isRewritten(i, j) {
			it.Swaps = append(it.Swaps, transcript.Swap{Event: j, Text: r.Text})
		}
	}
	return it
}

// tokensIn estimates entry i as a view of that shape would show it.
func (d *draft) tokensIn(s shape, i int) int {
	if i < d.path.ignored {
		return 0
	}
	// A call that is never answered is sent with a line that says so.
	total := d.path.ItemTokens(d.itemIn(s, i)) + d.path.nodes[i].unanswered*2*d.path.counter.Result
	for _, r := range d.asides(i) {
		total += d.textTokens(r.Text)
	}
	return total
}

func (d *draft) total(s shape) int {
	total := 0
	for _, i := range d.shown(s) {
		total += d.tokensIn(s, i)
	}
	return total
}

// fits reports whether a view of that shape leaves room for extra tokens. It
// counts from the end and stops early, so that it makes no previews for results
// that are about to fold.
func (d *draft) fits(s shape, extra int) bool {
	left := d.room - extra
	for _, i := range slices.Backward(d.shown(s)) {
		if i < d.Sent && d.sentTokens > 0 {
			return left >= d.sentTokens
		}
		left -= d.tokensIn(s, i)
		if left < 0 {
			return false
		}
	}
	return left >= 0
}

func (d *draft) foldTokens() int {
	if d.fold == nil {
		return 0
	}
	return d.textTokens(d.fold.Text)
}

func (d *draft) textTokens(text string) int {
	return d.path.counter.Message + d.path.countRecord(text)
}

// messages counts what a view of that shape sends, the fold included and
// system messages not.
func (d *draft) messages(s shape) int {
	count := min(1, s.cut-s.head)
	for _, i := range d.shown(s) {
		if d.path.entries[i].Role != transcript.System {
			count += d.path.turns(i)
		}
		if !joinsAsides(d.path.entries[i]) {
			count += len(d.asides(i))
		}
	}
	return count
}

func (d *draft) window() int {
	if d.fold == nil {
		return max(1, d.erasedWindow)
	}
	return max(d.fold.Detail.Fold.Window, d.erasedWindow)
}

// anchor is where the records of a fold hang. The newest reply is new in this
// request, so earlier views stay as they were; and unlike the leaf it survives
// when a client edits or replaces its last message.
func (d *draft) anchor() transcript.ID {
	if d.path.lastReply < 0 {
		return d.path.entries[len(d.path.entries)-1].ID
	}
	return d.path.entries[d.path.lastReply].ID
}

// finish turns the draft into a plan, leaving out new spills that ended up folded.
func (d *draft) finish() Plan {
	plan := Plan{Window: d.window(), Need: d.need}
	spilled := map[*transcript.Record]bool{}
	shown := d.shown(d.shape)
	plan.View = slices.Grow(plan.View, len(shown)+min(1, d.shape.cut))
	for n, i := range shown {
		if d.fold != nil && n == d.shape.head {
			plan.View, plan.Fold = append(plan.View, transcript.Item{Record: d.fold}), d.fold.Detail.Fold
		}
		it := d.itemIn(d.shape, i)
		for _, swap := range it.Swaps {
			if r := d.spills[it.Entry.Events[swap.Event].ID]; r != nil && r.Text == swap.Text {
				spilled[r] = true
			}
		}
		plan.View = d.appendWithAsides(plan.View, it)
	}
	plan.View = d.placeSystem(plan.View)
	for _, r := range d.fresh {
		if r.Kind != transcript.SpillRecord || spilled[r] {
			plan.New = append(plan.New, *r)
		}
	}
	estimate := d.FixedTokens + d.total(d.shape) + d.foldTokens()
	plan.Correction = d.Correction * (1 - float64(d.credit)/float64(max(1, estimate)))
	corrected := func(tokens int) int { return int(math.Round(float64(tokens) * plan.Correction)) }
	plan.Tokens, plan.FullTokens = corrected(estimate), corrected(d.FixedTokens+d.path.tokens)
	return plan
}
