package engine

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// resumed is a reply that a request ends with, for the model to carry on: one that
// was paused, or a prefill. The client may then add the rest to the same message,
// which gives it another fingerprint.
type resumed struct {
	anchor transcript.ID // the entry before it
	shown  [][]byte      // as the client sent it
	turns  [][]byte      // as the provider is sent it
	hides  bool          // those differ
}

// resumedReply gives the reply at the end of messages, which b follows, or nil.
func resumedReply(b *branch, messages [][]byte) *resumed {
	start := len(b.marks)
	for start > 0 && b.marks[start-1].reply && b.marks[start-1].at != dropped {
		start--
	}
	if start == 0 || start == len(b.marks) {
		return nil
	}
	first := b.marks[start-1].entries
	r := &resumed{anchor: b.path.Entries()[first-1].ID, shown: messages[b.marks[start].at:]}
	for i := first; i < len(b.origins); i++ {
		r.turns = append(r.turns, wire.WithoutMarks(b.message(i, messages))) // a stored mark could never move
		r.hides = r.hides || b.origins[i].hidden != nil
	}
	return r
}

// keepResumed stores the turns of a resumed reply and its rest, under the two as one reply.
func (x *Exchange) keepResumed(ctx context.Context, c *Conversation, rest [][]byte) {
	r := x.hidden.resumed
	if r == nil || !r.hides && x.hidden.rounds == 0 {
		return
	}
	var whole fingerprint
	for _, message := range r.shown {
		if e, err := wire.DecodeEvents(x.frame.request.API, message); err == nil {
			whole.add(e.API, e.Events...)
		}
	}
	whole.calls += x.hidden.visible.calls
	whole.text += x.hidden.visible.text
	x.keepTurns(ctx, c, r.anchor, whole, slices.Concat(r.turns, rest))
}

// carryMarks moves the cache mark of each reply that had hidden turns to the last
// of them. All has the bytes of each entry, and messages are the client's.
func (b *branch) carryMarks(all, messages [][]byte) {
	for i, m := range b.marks {
		if from, to := b.entriesOf(i); m.cached && m.at != dropped && from < to && b.origins[from].hidden != nil {
			wire.CarryMark(messages[m.at], all[from:to])
		}
	}
}
