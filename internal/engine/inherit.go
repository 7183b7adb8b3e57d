package engine

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// inherit joins a path that opens with the client's own summary to the path that
// was summed up, so that the working set carries on. A conversation without a
// session header may see only its own branch.
func (x *Exchange) inherit(ctx context.Context, c *Conversation, b *branch) {
	p := &x.round.past
	if x.anonymous || x.id.Side || !b.path.MayInherit() {
		return
	}
	leaf, ok := b.path.Predecessor(p.records, p.inform(x.frame.call, b.path), p.last.Leaf)
	if !ok {
		return
	}
	entries := c.idlePathTo(leaf)
	if entries == nil {
		var err error
		entries, err = c.engine.loadPath(ctx, c.owner, c.session, leaf)
		if err != nil {
			x.options.Log.Warn("going on without the files from before the client's compaction", "cause", err)
		}
	}
	b.path.Inherit(entries)
}

// idlePathTo gives the entries up to leaf if an idle branch has them, which spares reading the log.
func (c *Conversation) idlePathTo(leaf transcript.ID) []*transcript.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.idle {
		if at, ok := b.path.Position(leaf); ok {
			return slices.Clone(b.path.Entries()[:at+1])
		}
	}
	return nil
}
