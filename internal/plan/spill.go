package plan

import (
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// spillOversized spills the results of entry i that are over their tool's limit.
func (d *draft) spillOversized(i int) {
	events := d.path.entries[i].Events
	for j := range events {
		ev := &events[j]
		if !isOutput(ev) || d.spills[ev.ID] != nil {
			continue
		}
		limit := d.Spill.Limit(ev.Tool, Scale(d.room))
		if len(ev.Text) <= limit || !d.maySpill(ev) || textutil.Chars(ev.Text) <= limit || clients.Cut(ev.Text) {
			continue
		}
		if all, _ := d.path.standingIn(ev); all && d.eventTokens(i, j) <= share(d.room, standingShare) {
			continue // a skill or a plan is of no use in part
		}
		if d.fitsAsRead(i, j) {
			continue
		}
		d.spill(i, j, min(d.previewChars(), limit/3))
	}
}

// wholeReadShare is the part of the room that one read of a file may take.
const wholeReadShare = 0.5

// fitsAsRead reports whether event j of entry i is a file that the agent asked
// for, and may pass the default limit. The agent cannot edit from a preview.
func (d *draft) fitsAsRead(i, j int) bool {
	p := d.path
	ev := &p.entries[i].Events[j]
	at, ok := p.places[ev.Call]
	if !ok || d.Spill.chosen(ev.Tool) != 0 || p.nodes[i].tokens[j] > share(d.room, wholeReadShare) {
		return false
	}
	return slices.ContainsFunc(p.entries[at].Events, func(call transcript.Event) bool {
		return call.ID == ev.Call && clients.ReadsFiles(&call)
	})
}

// isOutput is true of a result, and of a command that the user ran in the client.
func isOutput(ev *transcript.Event) bool {
	return ev.Kind == transcript.Result || ev.Origin == transcript.Command
}

func (d *draft) maySpill(ev *transcript.Event) bool {
	return isOutput(ev) && d.Spill.Limit(ev.Tool, 1) != Off && clients.ClassOf(ev.Tool) != clients.Recall && d.recallReturns(ev)
}

func (d *draft) previewChars() int {
	switch d.Spill.Preview {
	case 0:
		return int(DefaultPreviewChars * Scale(d.room))
	case Off:
		return 0
	}
	return d.Spill.Preview
}

// spill shows event j of entry i as a preview of that many characters, if that
// is smaller than how it shows now.
func (d *draft) spill(i, j, chars int) {
	e := d.path.entries[i]
	ev := &e.Events[j]
	if d.path.isRewritten(i, j) {
		return
	}
	text := preview(ev, chars, d.Reach)
	if _, notices := d.path.standingIn(ev); chars >= leastPreviewChars || len(notices) <= shortArgumentBytes {
		text += notices
	}
	if d.path.counter.event(ev, text) >= d.eventTokens(i, j) {
		return
	}
	// Hanging it on the result itself would change views that were already sent.
	anchor := e.ID
	if at, _ := d.path.Position(d.anchor()); i < d.Sent && i < at {
		anchor = d.anchor()
	}
	r := &transcript.Record{
		Anchor: anchor, Kind: transcript.SpillRecord, Key: ev.ID.String() + "/" + strconv.Itoa(len(text)),
		Text: text, Detail: transcript.Detail{Target: ev.ID},
	}
	d.spills[ev.ID], d.fresh = r, append(d.fresh, r)
}

func (d *draft) eventTokens(i, j int) int {
	ev := &d.path.entries[i].Events[j]
	if r := d.spills[ev.ID]; r != nil && !d.path.isRewritten(i, j) {
		return d.path.counter.event(ev, r.Text)
	}
	return d.path.nodes[i].tokens[j]
}

// squeeze spills pinned results, the largest first, when together they leave no
// room for a fold. What the client already cut, and its passing notices, are
// touched only if nothing else makes the request fit.
func (d *draft) squeeze(s shape, markerTokens int) {
	reserve := markerTokens
	if markerTokens > 0 && d.Mode != Marker {
		reserve += share(max(0, d.free(s)), leastIndexShare)
	}
	if d.fits(s, reserve) {
		return
	}
	d.spillLargest(s, markerTokens, func(_ int, ev *transcript.Event) bool { return d.maySpill(ev) && !clients.Cut(ev.Text) })
	if d.fits(s, markerTokens) {
		return
	}
	d.spillLargest(s, markerTokens, func(i int, ev *transcript.Event) bool {
		notice := ev.Origin == transcript.Injected || ev.Origin == transcript.Summary
		return d.maySpill(ev) || notice && i >= s.cut && d.path.entries[i].Role != transcript.System
	})
}

// spillLargest fits the chosen events into squeezedShare of the room that the
// rest of the view leaves. Small ones stay whole, and the others get equal parts.
func (d *draft) spillLargest(s shape, markerTokens int, chosen func(int, *transcript.Event) bool) {
	type place struct{ entry, event, tokens int }
	var places []place
	left := d.room - markerTokens - d.total(s)
	for _, i := range d.shown(s) {
		for j := range d.path.entries[i].Events {
			_, carried := s.trims[d.path.entries[i].Events[j].ID]
			if !carried && chosen(i, &d.path.entries[i].Events[j]) {
				places = append(places, place{i, j, d.eventTokens(i, j)})
				left += d.eventTokens(i, j)
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return a.tokens - b.tokens })
	left = share(left, squeezedShare)
	for n, at := range places {
		ceiling := left / (len(places) - n)
		// A spill is larger than its preview, so try smaller previews until it fits.
		for chars := max(0, 3*ceiling); d.eventTokens(at.entry, at.event) > ceiling; chars = chars * 2 / 3 {
			d.spill(at.entry, at.event, chars)
			if chars < leastPreviewChars {
				break
			}
		}
		left -= d.eventTokens(at.entry, at.event)
	}
}
