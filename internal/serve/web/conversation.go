package web

import (
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

const (
	eventsPerPage = 300
	messageChars  = 20_000
)

// conversation is one page of a session as its user had it, with nothing folded.
type conversation struct {
	Cards     []card
	Pager     pager
	Abandoned bool // it is a branch that the session went back on
}

// conversationOf reads the live path, or the branch that has the ref in q.
func conversationOf(r *timeline, q query) (c conversation) {
	focus := transcript.Ref(q.Get("ref"))
	hasFocus := func(e *transcript.Entry) bool { return holds(e, focus) }
	path := transcript.PathTo(r.Entries, r.Info.Leaf)
	if at := slices.IndexFunc(r.Entries, hasFocus); at >= 0 && !slices.ContainsFunc(path, hasFocus) {
		leaf := r.Entries[at]
		c.Abandoned = leaf.Parent != r.Info.Leaf && leaf.Reply != transcript.SpillFile
		path = transcript.PathTo(r.Entries, leaf.ID)
	} else if last := len(r.Requests) - 1; last >= 0 && r.Requests[last].Leaf == r.Info.Leaf {
		path = append(path, r.reply(last)...) // which the client has not sent back yet
	}
	events := slices.DeleteFunc(eventsOf(path), func(p placed) bool {
		return p.event.Kind == transcript.Thinking && p.event.Text == "" // sealed
	})
	at := slices.IndexFunc(events, func(p placed) bool { return p.event.Ref == focus })
	events, c.Pager = paginate(events, eventsPerPage, at, q, "page", "#detail")
	for _, p := range events {
		c.Cards = append(c.Cards, p.cardOf(focus, p.readingChars()))
	}
	return c
}

// readingChars gives what people and the model said more room than the work between.
func (p placed) readingChars() int {
	if p.event.Kind == transcript.Message {
		return messageChars
	}
	return excerptChars
}

// Spoken reports whether the user or the model said it.
func (c card) Spoken() bool {
	return c.Class == string(transcript.User) || c.Class == string(transcript.Assistant)
}
