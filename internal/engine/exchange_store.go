package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
)

// storeMeanwhile stores the branch while the provider works, and puts it back.
func (x *Exchange) storeMeanwhile(b *branch) {
	c, done := x.open()
	x.storing.Go(func() {
		defer done()
		defer c.putBack(b)
		// The provider has the request, so it is stored even if the client leaves.
		ctx := x.engine.background
		if err := x.store(ctx, c, b); err != nil {
			x.storeFailed(ctx, err)
		}
	})
}

func (x *Exchange) storeFailed(ctx context.Context, cause error) {
	x.attempt.stage = max(x.attempt.stage, lastStored)
	if !errors.Is(ctx.Err(), context.Canceled) {
		x.options.Log.Warn("the store failed, so nothing new is folded", "cause", cause)
	}
}

// store makes the branch durable. A long history goes in several commits, each
// with its own deadline, so that what was stored before a failure need not be stored again.
func (x *Exchange) store(ctx context.Context, c *Conversation, b *branch) error {
	for b.stored < len(b.origins) {
		end := b.stored + 1
		for end < len(b.origins) && b.memoryOf(end)-b.memoryOf(b.stored) < batchBytes {
			end++
		}
		if err := x.storeUpTo(ctx, c, b, end); err != nil {
			return err
		}
	}
	return nil
}

// batchBytes of entries in memory take well under a second to store.
const batchBytes = 2 << 20

func (x *Exchange) storeUpTo(ctx context.Context, c *Conversation, b *branch, end int) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	fresh := b.path.Entries()[b.stored:end]
	session := transcript.Session{Parent: x.id.Parent, Agent: x.id.Agent}
	if !x.id.Side {
		session.Model, session.Leaf = x.frame.request.Model, leafOf(fresh)
	}
	if b.stored == 0 {
		session.Folder = x.folder(fresh)
		fresh[0].Folder, session.Repo = session.Folder, session.Folder
		if x.id.Owner == "" { // another owner's folder is not on this machine
			session.Repo, session.Branch, session.Revision = gitrepo.Identify(session.Folder)
		}
		session.Repo = cmp.Or(x.id.Repo, session.Repo)
		x.adopt(ctx, &session, fresh)
	}
	if err := c.extend(ctx, session, fresh); err != nil {
		return err
	}
	for _, e := range fresh {
		e.Raw, e.Wire = nil, nil // or each would hold its whole request in memory
	}
	b.stored += len(fresh)
	b.hidePurged(fresh, x.options.Counter)
	return nil
}

// folder finds the working folder in what the client put before the first reply.
func (x *Exchange) folder(opening []*transcript.Entry) string {
	folder := clients.Folder(x.frame.prompt)
	for _, e := range opening {
		if e.Role == transcript.Assistant {
			break
		}
		for _, ev := range e.Events {
			// A briefing may quote the folder of the session that was handed over.
			if folder == "" && ev.Origin == transcript.Injected && !strings.HasPrefix(ev.Text, "<"+clients.HandoffTag+">") {
				folder = clients.Folder(ev.Text)
			}
		}
	}
	return folder
}
