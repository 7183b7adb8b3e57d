package engine

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// stage is how far an exchange has fallen back.
type stage int

const (
	planned         stage = iota
	lastStored            // the last stored view, plus the new tail
	withoutThinking       // the same, without bound thinking
	ownRequest            // the client's request, without bound thinking
)

const (
	mostOverflows = 3
	overflowCut   = 0.75 // of the refused request, at most
)

// attempt is what has been tried so far, and what the refusals taught.
type attempt struct {
	stage   stage
	records []transcript.Record // as they were before this exchange added any
	sent    []uint64            // the hash of each body
	changed bool                // the last body was not the client's

	overflows    int
	ceiling      int
	dropThinking bool
	alternate    bool
}

// Retry gives another request after the provider refused the last, or nil if
// there is nothing left to try. It never gives the same one twice.
func (x *Exchange) Retry(ctx context.Context, refusal wire.Refusal) []byte {
	x.Settle()
	for !x.watching() && ctx.Err() == nil && x.adapt(refusal) {
		body := x.build(ctx)
		if x.isHopeless(body) {
			return nil
		}
		if sum := xxh3.Hash(body); !slices.Contains(x.attempt.sent, sum) {
			x.attempt.sent, x.attempt.changed = append(x.attempt.sent, sum), true
			x.options.Log.Warn("the provider refused the request; "+x.remedy(refusal), "attempt", len(x.attempt.sent))
			return body
		}
	}
	return nil
}

// adapt makes the next change that could get past the refusal.
func (x *Exchange) adapt(refusal wire.Refusal) bool {
	a := &x.attempt
	mends := x.frame.request.Mendable(refusal)
	switch {
	case refusal.Overflow:
		// Every fallback is larger still, so only a deeper fold can help.
		a.overflows++
		if a.stage != planned || a.overflows > mostOverflows {
			return false
		}
		cut := overflowCut
		if refusal.Limit > 0 && refusal.Tokens > refusal.Limit {
			cut = min(cut, 0.9*float64(refusal.Limit)/float64(refusal.Tokens))
		}
		a.ceiling = max(1, int(cut*float64(x.round.view.Tokens)))
		return true
	case mends.Thinking && !a.dropThinking:
		a.dropThinking = true
		return true
	case !a.changed && !refusal.Thinking:
		return false // the fault is the client's own
	case mends.Alternation && !a.alternate:
		a.alternate = true
		return true
	}
	// The client's own request would start again, after turns that it has seen part of.
	if a.stage == ownRequest || a.stage == withoutThinking && x.hidden.rounds > 0 {
		return false
	}
	a.stage++
	return true
}

func (x *Exchange) remedy(refusal wire.Refusal) string {
	switch {
	case refusal.Overflow:
		return "folding deeper"
	case x.attempt.stage == lastStored:
		return "falling back on the last stored view"
	case x.attempt.stage == ownRequest:
		return "falling back on the client's own request"
	case refusal.Alternation:
		return "joining neighbouring user messages"
	}
	return "sending it without its earlier thinking"
}

func (x *Exchange) thinkingBound() bool {
	return x.frame.call.Thinking == transcript.BoundThinking || x.attempt.dropThinking
}

// dropThinking records that the provider no longer takes the thinking so far.
func (x *Exchange) dropThinking(ctx context.Context, c *Conversation, b *branch) error {
	record, ok := plan.DropThinking(b.path)
	if !ok {
		return nil
	}
	_, err := c.addRecords(ctx, &x.round.past, record)
	return err
}

// ownBody is the client's request, less the thinking that is bound to our views.
func (x *Exchange) ownBody() []byte {
	r := x.frame.request
	if x.watching() || !x.thinkingBound() {
		return r.Body
	}
	view := make(transcript.View, len(r.Messages))
	for i := range view {
		view[i] = transcript.Item{Entry: directive, Position: i, DropThinking: true}
	}
	body, err := r.Splice(view)
	if err != nil {
		return r.Body
	}
	return body
}
