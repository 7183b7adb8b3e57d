package proxy

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
)

// Visit says whose request it is, and collects what became of it. A transport
// writes to it only during RoundTrip and reads of the response's body.
type Visit struct {
	Owner string

	Session  string // "" unless the request held a history
	Spent    cost.Savings
	Added    time.Duration // spent storing, planning and recalling
	TooLarge bool          // it was refused for its size
}

type visitKey struct{}

// WithVisit makes v's owner that of the request which carries the context. No
// header can name an owner.
func WithVisit(ctx context.Context, v *Visit) context.Context {
	return context.WithValue(ctx, visitKey{}, v)
}

func (t *Transport) visitOf(ctx context.Context) *Visit {
	if v, ok := ctx.Value(visitKey{}).(*Visit); ok {
		return v
	}
	return &Visit{Owner: t.config.Owner}
}
