package engine

import (
	"errors"

	"github.com/unelide/unelide/internal/wire"
)

// mostTokens is far over the context window of any model.
const mostTokens = 3_000_000

// ErrUnfoldable is the reason when [Exchange.Body] gives nil.
var ErrUnfoldable = errors.New("this history is too long for any model, and cannot be folded until the store has taken it: try again")

// isHopeless reports whether a fallback is so large that sending it could only waste time or money.
func (x *Exchange) isHopeless(body []byte) bool {
	limit := max(mostTokens, x.options.Settings.Budget)
	if len(body) < limit {
		return false
	}
	x.Settle() // a write that fails changes the stage
	if x.attempt.stage == planned || x.watching() || x.hidden.rounds > 0 {
		return false
	}
	r, err := wire.Split(x.frame.request.API, body)
	if err != nil {
		return false
	}
	tokens := 0
	for _, message := range r.Messages {
		if e, err := wire.DecodeEvents(r.API, message); err == nil {
			for _, ev := range e.Events {
				tokens += x.options.Counter.Text(ev.Text) + ev.OpaqueTokens
			}
		}
		if tokens > limit {
			return true
		}
	}
	return false
}
