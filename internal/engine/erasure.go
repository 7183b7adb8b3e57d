package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// errErasedSince says that records were refused because they may repeat what an
// erasure has just taken.
var errErasedSince = errors.New("part of the session was erased in the meantime")

func isErased(err error) bool {
	return errors.Is(err, transcript.ErrPurged) || errors.Is(err, transcript.ErrExpired)
}

// hidePurged does for a branch that stays unstored what store would: it takes
// purged text out of the path.
func (x *Exchange) hidePurged(ctx context.Context, b *branch) {
	fresh := b.path.Entries()[b.stored:]
	if len(fresh) == 0 || x.conv.erasures == 0 {
		return
	}
	// A write that waited in vain for the store may have used up ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := x.engine.store.MarkPurged(ctx, x.id.Owner, x.id.Session, fresh); err != nil {
		x.Log.Warn("the store failed, so text that was purged may be sent as it came", "cause", err)
	}
	if slices.ContainsFunc(fresh, (*transcript.Entry).HasPurged) {
		b.forgetPurged(x.Counter)
		x.conv.drop(b) // its entries have lost the bytes that storing them needs
	}
}

// forgetPurged reads the path again, now that the store has said what is purged.
func (b *branch) forgetPurged(counter plan.Counter) {
	entries := b.path.Entries()
	b.path = plan.NewPath(counter)
	for _, e := range entries {
		b.path.Append(e)
	}
}

// passThrough leaves alone, and stores nothing of, a request to an erased session.
func (x *Exchange) passThrough(cause error) {
	const warning = "this session was erased, so its requests are sent as they came and not stored"
	if x.conv.firstTime(warning) {
		x.Log.Warn(warning, "cause", cause)
	}
	x.conv.past, x.conv.branches = nil, nil
	x.attempt.stage, x.tools, x.leaf = ownRequest, nil, transcript.ID{}
}

// succeed moves an exchange without a name on from a session that has expired,
// which would otherwise shut out every conversation that opens the same way.
func (x *Exchange) succeed() {
	x.id.Session = fmt.Sprintf("%016x", xxh3.HashString(x.id.Session))
	x.conv.mu.Unlock()
	x.conv = x.engine.live.get(sessionKey{x.id.Owner, x.id.Session})
	x.conv.mu.Lock()
}
