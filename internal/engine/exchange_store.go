package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
)

// sendFirst sets a view that shows the new entries whole, if that is the one to
// send. It omits nothing that is not durable, so the provider need not wait for
// the disk. Only the store knows what is purged, so that rules out an erasure.
func (x *Exchange) sendFirst(b *branch, call plan.Call) bool {
	p := x.conv.past
	call = p.inform(call, b.path)
	_, searches := plan.WantsMatches(b.path, x.Settings, call)
	if len(x.attempt.sent) > 0 || x.id.Side || b.stored == 0 || call.Erasures > 0 || searches {
		return false
	}
	view, ok := plan.Grown(b.path, p.records, x.Settings, call)
	if ok {
		x.view, x.unstored = view, b
		x.review()
	}
	return ok
}

// storeAndUnlock leaves the conversation locked until what sendFirst put off is stored.
func (x *Exchange) storeAndUnlock(ctx context.Context) {
	b := x.unstored
	if x.unstored = nil; b == nil {
		x.conv.mu.Unlock()
		return
	}
	x.storing.Go(func() {
		defer x.conv.mu.Unlock()
		// The provider has the request, so it is stored even if the client leaves.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		if err := x.store(ctx, b); err != nil {
			x.storeFailed(ctx, err)
		}
	})
}

// Settle waits until the request is durable, or the store has failed.
func (x *Exchange) Settle() { x.storing.Wait() }

func (x *Exchange) storeFailed(ctx context.Context, cause error) {
	if x.attempt.stage = max(x.attempt.stage, lastStored); !errors.Is(ctx.Err(), context.Canceled) {
		x.Log.Warn("the store failed, so nothing new is folded", "cause", cause)
	}
}

// store makes the branch durable.
func (x *Exchange) store(ctx context.Context, b *branch) error {
	fresh := b.path.Entries()[b.stored:]
	if len(fresh) == 0 {
		return nil
	}
	now := time.Now()
	session := transcript.Session{Owner: x.id.Owner, ID: x.id.Session, Parent: x.id.Parent, Agent: x.id.Agent, Started: now, Updated: now}
	if !x.id.Side {
		session.Model, session.Leaf = x.request.Model, b.leaf()
	}
	if b.stored == 0 {
		session.Folder = x.folder(fresh)
		fresh[0].Folder = session.Folder
		if session.Repo = session.Folder; x.id.Owner == "" { // another owner's folder is not on this machine
			session.Repo, session.Branch, session.Revision = gitrepo.Identify(session.Folder)
		}
		session.Repo = cmp.Or(x.id.Repo, session.Repo)
	}
	for _, e := range fresh {
		e.Time = now
	}
	if _, err := x.engine.store.Append(ctx, session, fresh); err != nil {
		return err
	}
	for _, e := range fresh {
		e.Raw, e.Wire = nil, nil // or each would hold its whole request in memory
	}
	b.stored += len(fresh)
	if slices.ContainsFunc(fresh, (*transcript.Entry).HasPurged) {
		b.forgetPurged(x.Counter)
	}
	return nil
}

// folder finds the working folder in what the client put before the first reply.
func (x *Exchange) folder(opening []*transcript.Entry) string {
	folder := clients.Folder(x.prompt)
	for _, e := range opening {
		if e.Role == transcript.Assistant {
			break
		}
		for _, ev := range e.Events {
			if folder == "" && ev.Origin == transcript.Injected {
				folder = clients.Folder(ev.Text)
			}
		}
	}
	return folder
}
