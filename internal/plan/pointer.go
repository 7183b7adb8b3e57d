package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// A pointer is a result or notice that only says to look at an earlier one, such as "unchanged
// since last read". The client does not know that its target may have been folded.
// So the pointer is shown with the target's ref, and its text if there is room.
// That is stored as a spill, which keeps the prefix stable in the same way.

// pointerShare is the most of the room that one target's text takes.
const pointerShare = 0.15

// resolvePointers mends the pointers in view from entry first on. Those that have
// been sent may change only at a fold.
func (d *draft) resolvePointers(first int) {
	if d.fold == nil || d.Frozen {
		return
	}
	given := map[transcript.ID]bool{} // the targets whose text an earlier pointer shows
	shown := d.shown(d.shape)
	from, _ := slices.BinarySearch(shown, first)
	for _, i := range shown[from:] {
		events := d.path.entries[i].Events
		for j := range events {
			ev := &events[j]
			if !clients.PointsBack(ev) || d.path.isRewritten(i, j) {
				continue
			}
			at, target := d.path.targetOf(i, ev)
			if _, inView := slices.BinarySearch(shown, at); target == nil || inView && len(d.shape.trims[target.ID].Cuts) == 0 {
				continue
			}
			// A fold may have made room for text that did not fit before.
			if r := d.spills[ev.ID]; r == nil || !strings.Contains(r.Text, string(target.Ref)) || d.folding && !strings.HasSuffix(r.Text, "```") {
				d.resolve(i, ev, target, !given[target.ID])
			}
			given[target.ID] = true
		}
	}
}

// resolve shows the pointer in entry i with its target's ref, and its text if that is wanted and fits.
func (d *draft) resolve(i int, pointer, target *transcript.Event, withText bool) {
	text := redact.Text(pointer.Text) + "\n[That earlier content is now omitted; " + d.Reach.readHint(target.Ref) + ".]"
	if withText && target.Kind != transcript.Call && !target.HasMedia() {
		copied := "\n" + textutil.Fence(redact.Text(target.Text))
		tokens := d.path.counter.Text(copied)
		if tokens <= share(d.room, pointerShare) && d.fits(d.shape, d.foldTokens()+tokens+d.textTokens(text)) {
			text += copied
		}
	}
	if r := d.spills[pointer.ID]; r != nil && r.Text == text {
		return
	}
	// Hanging it on a result that was sent would change earlier views.
	anchor := d.path.entries[i].ID
	if at, _ := d.path.Position(d.anchor()); i < d.Sent && i < at {
		anchor = d.anchor()
	}
	r := &transcript.Record{
		Anchor: anchor, Kind: transcript.SpillRecord, Key: pointer.ID.String() + "/" + strconv.Itoa(len(text)),
		Text: text, Detail: transcript.Detail{Target: pointer.ID},
	}
	d.spills[pointer.ID], d.fresh = r, append(d.fresh, r)
}

// targetOf finds the event that a pointer means, and its entry: the latest that gave
// the same part of the same file or the same skill, or else any part of that file.
func (p *Path) targetOf(position int, pointer *transcript.Event) (at int, target *transcript.Event) {
	if skill := clients.SkillMeant(pointer); skill != "" {
		for i, e := range slices.Backward(p.entries[:position]) {
			if j := slices.IndexFunc(e.Events, func(ev transcript.Event) bool { return clients.SkillIn(&ev) == skill }); j >= 0 {
				return i, &e.Events[j]
			}
		}
	}
	asked := p.callOf(pointer)
	if asked == nil || clients.Subject(asked) == "" {
		return 0, nil
	}
	subject, span := clients.Subject(asked), clients.Span(asked)
	for i, e := range slices.Backward(p.entries[:p.places[asked.ID]]) {
		for j := range slices.Backward(e.Events) {
			result := &e.Events[j]
			call := p.callOf(result)
			if s := result.Outcome.Status; call == nil || result.Purged || s == transcript.Failed || s == transcript.Denied ||
				clients.Subject(call) != subject || clients.PointsBack(result) {
				continue
			}
			switch {
			case clients.LoadsSkill(call):
				return p.skillBody(i, j)
			case clients.ClassOf(call.Tool) == clients.Edit && target == nil:
				return p.places[call.ID], call
			case clients.ClassOf(call.Tool) == clients.Edit:
				return at, target // what was read before the write is out of date
			case clients.Span(call) == span:
				return i, result
			case target == nil:
				at, target = i, result
			}
		}
	}
	return at, target
}

// callOf gives the call that a result answers, or nil.
func (p *Path) callOf(result *transcript.Event) *transcript.Event {
	at, ok := p.places[result.Call]
	if !ok {
		return nil
	}
	events := p.entries[at].Events
	if i := slices.IndexFunc(events, func(ev transcript.Event) bool { return ev.ID == result.Call }); i >= 0 {
		return &events[i]
	}
	return nil
}

// skillBody gives the text of the skill that event j of entry i loaded: a message
// that follows before the next reply, or else that result itself.
func (p *Path) skillBody(i, j int) (int, *transcript.Event) {
	for at, from := i, j+1; at < len(p.entries) && p.entries[at].Role != transcript.Assistant; at, from = at+1, 0 {
		events := p.entries[at].Events
		for k := from; k < len(events); k++ {
			if clients.SkillIn(&events[k]) != "" {
				return at, &events[k]
			}
		}
	}
	return i, &p.entries[i].Events[j]
}
