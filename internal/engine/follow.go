package engine

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// mostBranches allows for sub-agents that share a session, and for retries.
const mostBranches = 8

// follow gives a branch whose path stands for exactly the request's messages.
// It is the caller's alone until putBack.
func (c *Conversation) follow(ctx context.Context, p *past, in *incoming, o *Options) (*branch, *transcript.Rewrite, error) {
	b, a, leafKnown := c.take(p, in, o.Dry)
	if b == nil {
		b = newBranch(in.api, p, o)
	}
	rewrite, err := b.continueWith(c.session, p, in, a)
	if _, onPath := b.path.Position(p.leaf); err != nil || onPath || leafKnown || p.leaf.IsZero() {
		return b, rewrite, err
	}
	// The session's last request is not in memory, as after a restart, and this
	// one does not extend it. It may be a rewrite of it.
	stored := c.storedBranch(ctx, p, in.api, o)
	a = stored.align(in)
	stored = stored.fork(len(a.places))
	if _, onPath := b.path.Position(stored.leaf()); onPath || len(stored.marks) == 0 {
		return b, rewrite, nil
	}
	rewrite, err = stored.continueWith(c.session, p, in, a)
	return stored, rewrite, err
}

func newBranch(api transcript.API, p *past, o *Options) *branch {
	return &branch{api: api, path: plan.NewPath(o.Counter), erasures: p.cursor.Erasures}
}

// continueWith places the branch's messages in the request, and adds those after them.
func (b *branch) continueWith(session string, p *past, in *incoming, a alignment) (*transcript.Rewrite, error) {
	a.places, b.hiddenSeen = a.places[:len(b.marks)], len(p.hiddenAt)
	rewrite := b.place(a, in)
	entries, err := in.takeFrom(a.messages())
	b.extend(session, p, entries, a.messages())
	return rewrite, err
}

// storedBranch reads the session's live path as a branch. It is empty if the
// path cannot be read, or did not come through the proxy in this format.
func (c *Conversation) storedBranch(ctx context.Context, p *past, api transcript.API, o *Options) *branch {
	b := newBranch(api, p, o)
	info, err := c.engine.store.Session(ctx, c.owner, c.session)
	if err != nil || info.Source.Format != "" {
		return b
	}
	entries, err := c.engine.loadPath(ctx, c.owner, c.session, p.leaf)
	if err != nil {
		return b
	}
	for _, e := range entries {
		if e.API != api {
			return newBranch(api, p, o)
		}
		e.Raw, e.Wire = nil, nil
		b.append(e, origin{mark: len(b.marks)})
		b.marks = append(b.marks, mark{digest: e.Digest, reply: e.Role == transcript.Assistant, entries: len(b.origins), at: len(b.marks)})
	}
	b.stored = len(b.origins)
	return b
}

// take gives the idle branch that has most of the request's messages, cut to
// those, or nil. If the request only extends it, it is no longer idle, unless
// the caller wants a copy. leafKnown says that some branch had the session's leaf.
func (c *Conversation) take(p *past, in *incoming, wantCopy bool) (b *branch, a alignment, leafKnown bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(b *branch) bool { return b.erasures != p.cursor.Erasures })
	for i, idle := range c.idle {
		_, hasLeaf := idle.path.Position(p.leaf)
		c.idle[i], leafKnown = idle.revised(p), leafKnown || hasLeaf
	}
	best, a := c.closest(in)
	if len(a.places) == 0 {
		return nil, a, leafKnown
	}
	b, shared := c.idle[best], len(a.places)
	if wantCopy || shared < len(b.marks) || a.messages() < len(in.messages) && b.marks[shared-1].reply {
		return b.fork(shared), a, leafKnown
	}
	c.idle = slices.Delete(c.idle, best, best+1)
	return b, a, leafKnown
}

// closest finds the idle branch that accounts for most of the request. The caller holds the mutex.
func (c *Conversation) closest(in *incoming) (best int, most alignment) {
	for i, b := range c.idle {
		a := b.prefix(in)
		extends := len(a.places) == len(b.marks)
		if !extends {
			if rewritten := b.align(in); rewritten.messages() > a.messages() {
				a = rewritten
			}
		}
		if a.messages() > most.messages() || a.messages() == most.messages() && extends {
			best, most = i, a
		}
		if best == i && len(a.places) == len(b.marks) && len(in.messages)-a.messages() <= 2 {
			break // the usual case: no other branch can do much better
		}
	}
	return best, most
}

// revised cuts the branch where hidden turns have been stored since it was
// matched, because the reply that follows them must be matched again.
func (b *branch) revised(p *past) *branch {
	for ; b.hiddenSeen < len(p.hiddenAt); b.hiddenSeen++ {
		if at, ok := b.path.Position(p.hiddenAt[b.hiddenSeen]); ok && at+1 < len(b.origins) {
			b = b.fork(b.messagesWithin(at + 1))
		}
	}
	return b
}

// putBack makes the stored part of a branch idle. Nobody changes a stored
// entry, so forks can share it, and it no longer points into any request.
func (c *Conversation) putBack(b *branch) {
	if b.stored < len(b.origins) {
		b = b.fork(b.messagesWithin(b.stored))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(b.marks) > 0 && c.past.loaded && b.erasures == c.past.cursor.Erasures {
		c.idle = slices.Insert(c.idle, 0, b)
		c.idle = slices.Delete(c.idle, min(len(c.idle), mostBranches), len(c.idle))
	}
}
