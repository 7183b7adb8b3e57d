package engine

import (
	"slices"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/notes"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Between folds the planner needs only the sizes of calls and results, and the
// client sends their text again with every request. So all but the sessions last
// in use let it go, and read it from the request when they next fold.
const warmConversations = 3

// warm notes that c is in use, and thins the session that it displaces.
func (cs *conversations) warm(c *conversation) {
	var cold *conversation
	cs.mu.Lock()
	cs.recent = append(slices.DeleteFunc(cs.recent, func(other *conversation) bool { return other == c }), c)
	if len(cs.recent) > warmConversations {
		cold = cs.recent[0]
		cs.recent = slices.Delete(cs.recent, 0, 1)
	}
	cs.mu.Unlock()
	// One that is busy will be warm again, and thinned when it is next displaced.
	if cold != nil && cold.mu.TryLock() {
		defer cold.mu.Unlock()
		for _, b := range cold.branches {
			b.thin()
		}
	}
}

// bulky picks the events whose text only a fold reads.
func bulky(ev *transcript.Event) bool {
	return ev.Kind == transcript.Thinking ||
		(ev.Kind == transcript.Call || ev.Kind == transcript.Result) && !client.Is(ev.Tool, notes.WriteTool)
}

// thin lets go of the text that is stored.
func (b *branch) thin() {
	b.path.Forget()
	for _, e := range b.path.Entries()[:b.stored] {
		for j := range e.Events {
			if ev := &e.Events[j]; bulky(ev) {
				ev.Text = ""
			}
		}
	}
}

// loader reads back what thin let go, from each entry's message in this request.
// Branches share entries, so it goes by what an entry lacks.
func (b *branch) loader(messages [][]byte) func(int) {
	lacks := func(ev transcript.Event) bool { return ev.Text == "" && bulky(&ev) && !ev.Purged }
	return func(i int) {
		e := b.path.Entries()[i]
		if !slices.ContainsFunc(e.Events, lacks) {
			return
		}
		whole, err := wire.DecodeEvents(b.api, messages[i])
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
