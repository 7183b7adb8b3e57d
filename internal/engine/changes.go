package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// errErasedSince says that records were refused because they may repeat what an
// erasure has just taken.
var errErasedSince = errors.New("part of the session was erased in the meantime")

// mostUnread bounds the rows that wait to be read back, since a failed write never is.
const mostUnread = 16

func isErased(err error) bool {
	return errors.Is(err, transcript.ErrPurged) || errors.Is(err, transcript.ErrExpired)
}

// catchUp reads what any process has stored since p last looked. If it fails, p is as it was.
func (e *Engine) catchUp(ctx context.Context, p *past) (store.Changes, error) {
	changes, err := e.store.Changes(ctx, p.owner, p.session, p.cursor)
	if err != nil {
		return changes, err
	}
	if changes.Next.Erasures != p.cursor.Erasures {
		*p = past{owner: p.owner, session: p.session}
	}
	p.cursor = changes.Next
	if len(changes.Records) > 0 {
		p.merge(changes.Records)
	}
	for _, row := range changes.Requests {
		if i := slices.IndexFunc(p.unread, func(own transcript.Request) bool { return own.Leaf == row.Leaf && own.Time.Equal(row.Time) }); i >= 0 {
			p.unread = slices.Delete(p.unread, i, i+1)
		} else {
			p.note(row)
		}
	}
	return changes, nil
}

// merge puts records in the order stored, which all processes then agree on.
func (p *past) merge(stored []transcript.Record) {
	own := slices.Clone(p.records[p.read:])
	for _, r := range stored {
		n := len(own)
		own = slices.DeleteFunc(own, func(o transcript.Record) bool { return o.Anchor == r.Anchor && o.Kind == r.Kind && o.Key == r.Key })
		if len(own) == n && r.Kind == transcript.HiddenRecord {
			p.hiddenAt = append(p.hiddenAt, r.Anchor)
		}
	}
	// A new slice, since an exchange may hold the old one to fall back on.
	p.records, p.read = slices.Concat(p.records[:p.read], stored, own), p.read+len(stored)
}

// noteOwn is note for a row that this process is about to store.
func (p *past) noteOwn(row transcript.Request) {
	p.note(row)
	p.unread = append(p.unread[max(0, len(p.unread)-mostUnread):], p.last)
}

// catchUp also drops the branches that the changes have put out of date.
func (c *conversation) catchUp(ctx context.Context, e *Engine, id Identity) error {
	p := c.past
	if p == nil {
		p = &past{owner: id.Owner, session: id.Session}
	}
	if _, err := e.catchUp(ctx, p); isErased(err) {
		c.past, c.branches = nil, nil
		return err
	} else if err != nil {
		return err
	}
	c.branches = slices.DeleteFunc(c.branches, func(b *branch) bool {
		return c.erasures != p.cursor.Erasures || slices.ContainsFunc(p.hiddenAt, func(anchor transcript.ID) bool {
			_, through := b.path.Position(anchor)
			return through && b.leaf() != anchor
		})
	})
	c.past, c.erasures, p.hiddenAt = p, p.cursor.Erasures, nil
	return nil
}

// forgetPurged reads the path again, now that the store has said what is purged.
func (b *branch) forgetPurged(counter plan.Counter, load func(int)) {
	entries := b.path.Entries()
	for i := range entries {
		load(i)
	}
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
