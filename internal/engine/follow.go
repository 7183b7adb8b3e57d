package engine

import (
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// mostBranches allows for sub-agents that share a session, and for retries.
const mostBranches = 8

// follow gives a branch whose path is exactly these messages. It is the
// caller's alone until putBack.
func (c *Conversation) follow(p *past, api transcript.API, messages [][]byte, sums []uint64, o *Options) (*branch, error) {
	b := c.take(p, api, messages, sums, o.Dry)
	if b == nil {
		b = &branch{api: api, path: plan.NewPath(o.Counter), erasures: p.cursor.Erasures}
	}
	b.hiddenSeen = len(p.hiddenAt)
	var entries []*transcript.Entry
	for i := len(b.marks); i < len(messages); i++ {
		e, err := wire.Decode(api, messages[i])
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		entries = append(entries, e)
	}
	b.extend(c.session, p, entries)
	return b, nil
}

// take gives the idle branch that shares most with messages, cut to what it
// shares, or nil. If the messages only extend it, it is no longer idle, unless
// the caller wants a copy.
func (c *Conversation) take(p *past, api transcript.API, messages [][]byte, sums []uint64, wantCopy bool) *branch {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(b *branch) bool { return b.erasures != p.cursor.Erasures })
	best, shared := 0, 0
	for i, b := range c.idle {
		b = b.revised(p)
		c.idle[i] = b
		n := b.shared(api, messages, sums)
		if n > shared || n == shared && n == len(b.marks) {
			best, shared = i, n
		}
		if shared > 0 && shared == len(c.idle[best].marks) && len(messages)-shared <= 2 {
			break // the usual case: no other branch can do much better
		}
	}
	if shared == 0 {
		return nil
	}
	b := c.idle[best]
	if wantCopy || shared < len(b.marks) || shared < len(messages) && b.marks[shared-1].reply {
		return b.fork(shared)
	}
	c.idle = slices.Delete(c.idle, best, best+1)
	return b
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
