package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	remindShare    = 0.80 // of the room that the pinned start leaves
	answerShare    = 0.08 // stays free for the agent to write its notes
	answerMessages = 6

	reminderText = "[context reminder] This context window is nearly full, and earlier turns will soon be omitted. " +
		"Use notes_write now to save your progress, open decisions, next steps and the refs (r-…) that matter. " +
		"Then carry on; at a good stopping point, new_context starts a fresh window."
)

// remind adds the window's one reminder once the view nears its limit. A large
// result could jump past that point, so new results are spilled to make room.
func (d *draft) remind() {
	at, ok := d.asidePlace()
	if d.Mode != Notes || !d.CanWriteNotes || !ok || at < d.Sent && !d.folding || d.remindedBefore(len(d.path.entries)) || d.asideOverflowsCount(at) {
		return
	}
	free := max(0, d.free(shape{head: d.path.head(d.KeepFirst)}))
	nearCount := d.MaxMessages > 0 && d.messages(d.shape) >= max(d.MaxMessages-answerMessages, d.MaxMessages*3/4)
	if !nearCount && d.fits(d.shape, d.foldTokens()+share(free, 1-remindShare)) {
		return
	}
	need := d.foldTokens() + d.textTokens(reminderText)
	// Even without room to answer it is worth sending: the fold that follows shows the notes.
	for _, extra := range []int{need + share(free, answerShare), need} {
		if !d.fits(d.shape, extra) && d.Sent > 0 {
			d.spillToFit(extra)
		}
	}
	if d.fits(d.shape, need) {
		d.addAside(at, transcript.ReminderRecord, strconv.Itoa(d.window()), reminderText)
	}
}

// spillToFit spills results that have not been sent until extra tokens fit. If
// they still don't, it takes those spills back.
func (d *draft) spillToFit(extra int) {
	before, replaced := len(d.fresh), map[transcript.ID]*transcript.Record{}
	d.spillLargest(d.shape, extra, func(i int, ev *transcript.Event) bool {
		replaced[ev.ID] = d.spills[ev.ID]
		return i >= d.Sent && d.maySpill(ev) && !clients.Cut(ev.Text)
	})
	if !d.fits(d.shape, extra) {
		for _, r := range d.fresh[before:] {
			d.spills[r.Detail.Target] = replaced[r.Detail.Target]
		}
	}
}

// remindedBefore reports whether the window's reminder follows an entry before that position.
func (d *draft) remindedBefore(end int) bool {
	for i := range d.asidesAt {
		if i < end && slices.ContainsFunc(d.asides(i), func(r *transcript.Record) bool { return r.Kind == transcript.ReminderRecord }) {
			return true
		}
	}
	return false
}

// resetAsked reports whether the agent has called new_context in this window,
// after doing something in it. Without that, it could reset for ever.
func (d *draft) resetAsked() bool {
	p := d.path
	if d.Mode != Notes || len(p.resets) == 0 {
		return false
	}
	start := p.head(d.KeepFirst)
	if d.fold != nil {
		start = p.iterationEnd(p.places[d.fold.Anchor])
	}
	reset := p.iterationStart(p.resets[len(p.resets)-1])
	if reset <= start {
		return false
	}
	return slices.ContainsFunc(p.entries[start:reset], func(e *transcript.Entry) bool {
		return slices.ContainsFunc(e.Events, func(ev transcript.Event) bool {
			ours := clients.Is(ev.Tool, notes.ResetTool) || clients.Is(ev.Tool, notes.WriteTool) || clients.Is(ev.Tool, notes.ReadTool)
			return ev.Origin == transcript.Typed || ev.Kind == transcript.Call && !ours
		})
	})
}
