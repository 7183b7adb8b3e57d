package engine

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Between folds the planner needs little of what is folded, and only the sizes of
// calls and results. The client sends it all again with every request. So all but
// the sessions last in use let it go, and read it from the request when they next fold.
const warmConversations = 3

// warm notes that c, which is locked, is in use, and thins the session that it
// displaces. One that had to displace another is likely to go the same way
// before its next request, so it is thinned at once.
func (cs *conversations) warm(c *conversation) {
	var cold *conversation
	cs.mu.Lock()
	cs.recent = append(slices.DeleteFunc(cs.recent, func(other *conversation) bool { return other == c }), c)
	if len(cs.recent) > warmConversations {
		cold = cs.recent[0]
		cs.recent = slices.Delete(cs.recent, 0, 1)
	}
	cs.mu.Unlock()
	if cold == nil {
		return
	}
	c.thin()
	// One that is busy will be warm again, and thinned when it is next displaced.
	if cold.mu.TryLock() {
		defer cold.mu.Unlock()
		cold.thin()
	}
}

func (c *conversation) thin() {
	for _, b := range c.branches {
		b.thin()
	}
}

// bulky picks the events whose text only a fold reads. Every view reads the
// notice that stands for a purged one.
func bulky(ev *transcript.Event) bool {
	return !ev.Purged && (ev.Kind == transcript.Thinking ||
		(ev.Kind == transcript.Call || ev.Kind == transcript.Result) && !clients.Is(ev.Tool, notes.WriteTool))
}

// thin lets go of what is stored and that a request can give back.
func (b *branch) thin() {
	entries := b.path.Entries()
	b.path.Forget(b.fold, func(i int) bool {
		return i >= b.stored || entries[i].Folder != "" || slices.ContainsFunc(entries[i].Events, func(ev transcript.Event) bool {
			return len(ev.Ref) > shortestRef || clients.Is(ev.Tool, notes.WriteTool)
		})
	})
	b.fold = nil // done, until another view has it
	for _, e := range entries[:b.stored] {
		for j := range e.Events {
			if ev := &e.Events[j]; ev.Text != "" && bulky(ev) {
				ev.Text = ""
			}
		}
	}
}

// Only the store knows of a longer one.
var shortestRef = len(transcript.ID{}.Ref(0))

// restore reads back the outlines among the first n entries, from the client's messages.
func (b *branch) restore(session string, messages [][]byte, n int) {
	entries := b.path.Entries()[:n]
	if !slices.ContainsFunc(entries, plan.IsOutline) {
		return
	}
	var tracker clients.Tracker
	for i, e := range entries {
		if !plan.IsOutline(e) {
			tracker.Replay(e)
		} else if e, err := wire.Decode(b.api, b.message(i, messages)); err == nil { // as it was read once
			e.Seal(session, leafOf(entries[:i]))
			tracker.Annotate(e)
			e.Raw, e.Wire = nil, nil
			b.path.Restore(i, e)
		}
	}
}

// loader reads back what thin let go. Branches share entries, so it goes by what
// an entry lacks.
func (b *branch) loader(session string, messages [][]byte) func(int) {
	lacks := func(ev transcript.Event) bool { return ev.Text == "" && bulky(&ev) }
	return func(i int) {
		e := b.path.Entries()[i]
		if plan.IsOutline(e) {
			b.restore(session, messages, len(b.origins))
			return
		}
		if !slices.ContainsFunc(e.Events, lacks) {
			return
		}
		whole, err := wire.DecodeEvents(b.api, b.message(i, messages))
		if err != nil || len(whole.Events) != len(e.Events) {
			return // it was read once, so this cannot be
		}
		for j := range e.Events {
			if lacks(e.Events[j]) {
				e.Events[j].Text = whole.Events[j].Text
			}
		}
	}
}
