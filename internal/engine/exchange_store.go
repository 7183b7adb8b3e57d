package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
)

// storeMeanwhile stores the branch while the provider works, and puts it back.
func (x *Exchange) storeMeanwhile(ahead *commit, b *branch) {
	c, done := x.open()
	x.storing.Go(func() {
		defer done()
		defer c.putBack(b)
		// The provider has the request, so it is stored even if the client leaves.
		ctx := x.engine.background
		err := x.finish(ctx, ahead, b)
		if err == nil {
			err = x.store(ctx, c, b)
		}
		if err != nil {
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
		next := x.nextCommit(ctx, c, b)
		next.run()
		if err := x.finish(ctx, next, b); err != nil {
			return err
		}
	}
	return nil
}

// storeAhead starts the first commit, so that the disk works while the view is
// planned and spliced. It gives nil if nothing is new. The commit reads the
// request's bytes, so the caller must finish it.
func (x *Exchange) storeAhead(c *Conversation, b *branch) *commit {
	if b.stored == len(b.origins) {
		return nil
	}
	first := x.nextCommit(x.engine.background, c, b)
	go first.run()
	return first
}

// A commit stores a branch's next entries. Storing changes an entry, so it works
// on copies, and the branch may be read while it runs.
type commit struct {
	fresh  []*transcript.Entry // the branch's own
	copies []*transcript.Entry
	run    func() // stores the copies, and sends the outcome to done
	cancel func()
	done   chan error
}

// batchBytes of entries in memory take well under a second to store.
const batchBytes = 2 << 20

func (x *Exchange) nextCommit(ctx context.Context, c *Conversation, b *branch) *commit {
	end := b.stored + 1
	for end < len(b.origins) && b.memoryOf(end)-b.memoryOf(b.stored) < batchBytes {
		end++
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	next := &commit{fresh: b.path.Entries()[b.stored:end], cancel: cancel, done: make(chan error, 1)}
	session := x.sessionWith(ctx, next.fresh, b.stored == 0)
	for _, e := range next.fresh {
		own := *e
		own.Events = slices.Clone(e.Events)
		next.copies = append(next.copies, &own)
	}
	next.run = func() {
		defer cancel()
		next.done <- c.extend(ctx, session, next.copies)
	}
	return next
}

// finish waits for a commit, if there is one, and gives the branch what storing
// has set. The end of ctx cancels the commit.
func (x *Exchange) finish(ctx context.Context, started *commit, b *branch) error {
	if started == nil {
		return nil
	}
	stop := context.AfterFunc(ctx, started.cancel)
	err := <-started.done
	stop()
	for i, e := range started.fresh {
		e.Time = started.copies[i].Time
		copy(e.Events, started.copies[i].Events)
	}
	if err != nil {
		return err
	}
	for _, e := range started.fresh {
		e.Raw, e.Wire = nil, nil // or each would hold its whole request in memory
	}
	b.stored += len(started.fresh)
	b.hidePurged(started.fresh, x.options.Counter)
	return nil
}

// sessionWith gives the session's details to store with fresh. opening says that fresh starts the path.
func (x *Exchange) sessionWith(ctx context.Context, fresh []*transcript.Entry, opening bool) transcript.Session {
	session := transcript.Session{Parent: x.id.Parent, Agent: x.id.Agent}
	if !x.id.Side {
		session.Model, session.Leaf = x.frame.request.Model, leafOf(fresh)
	}
	if opening {
		session.Folder = x.folder(fresh)
		fresh[0].Folder, session.Repo = session.Folder, session.Folder
		if x.id.Owner == "" { // another owner's folder is not on this machine
			session.Repo, session.Branch, session.Revision = gitrepo.Identify(session.Folder)
		}
		session.Repo = cmp.Or(x.id.Repo, session.Repo)
		x.adopt(ctx, &session, fresh)
	}
	return session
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
