package engine

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/transcript"
)

// hidePurged does for a branch that stays unstored what store would: it takes
// purged text out of the path.
func (x *Exchange) hidePurged(ctx context.Context, b *branch) {
	fresh := b.path.Entries()[b.stored:]
	if len(fresh) == 0 || b.erasures == 0 {
		return
	}
	// A write that waited in vain for the store may have used up ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := x.engine.store.MarkPurged(ctx, x.id.Owner, x.id.Session, fresh); err != nil {
		x.options.Log.Warn("the store failed, so text that was purged may be sent as it came", "cause", err)
	}
	b.hidePurged(fresh, x.options.Counter)
}

// passThrough leaves alone, and stores nothing of, a request to an erased session.
func (x *Exchange) passThrough(cause error) {
	c, done := x.open()
	defer done()
	c.forget()
	c.warnOnce(x.options.Log, "this session was erased, so its requests are sent as they came and not stored", "cause", cause)
	x.frame.added, x.round.past, x.round.leaf = nil, past{}, transcript.ID{}
}

// renameExpired gives an anonymous exchange a new session id. Its id comes from its
// first message, so one expired session would shut out all that open the same way.
func (x *Exchange) renameExpired() {
	x.id.Session = fmt.Sprintf("%016x", xxh3.HashString(x.id.Session))
}
