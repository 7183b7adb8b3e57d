package engine

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// mostUnread bounds the rows that wait to be read back, since a failed write never is.
const mostUnread = 16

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
