package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// liveSpan is how long after a session its folder is taken to have the same
// branch and revision checked out.
const liveSpan = time.Hour

// Ingest stores a transcript and the sub-agents inside it, and counts the
// entries that were new.
func (e *Engine) Ingest(ctx context.Context, owner string, t *source.Transcript) (added int, err error) {
	t.Session.Owner = owner
	if err := e.identify(ctx, &t.Session); err != nil {
		return 0, err
	}
	added, err = e.store.Append(ctx, t.Session, t.Entries)
	if err != nil {
		return 0, err
	}
	for _, sub := range t.Subagents {
		n, err := e.Ingest(ctx, owner, sub)
		added += n
		if err != nil {
			return added, err
		}
	}
	return added, nil
}

// Import is [store.Store.Import], with each session's repository identified.
func (e *Engine) Import(ctx context.Context, owner string, logs []store.Log, units []store.Unit) ([]int, error) {
	for i := range logs {
		logs[i].Session.Owner = owner
		if err := e.identify(ctx, &logs[i].Session); err != nil {
			return nil, err
		}
	}
	return e.store.Import(ctx, owner, logs, units)
}

// identify names the repository of a session that knows only its folder. What
// was recorded earlier stands, since the folder may have moved on or gone.
func (e *Engine) identify(ctx context.Context, s *transcript.Session) error {
	if s.Folder == "" || s.Repo != s.Folder {
		return nil
	}
	stored, err := e.store.Session(ctx, s.Owner, s.ID)
	if err != nil && !errors.Is(err, transcript.ErrNotFound) {
		return err
	}
	repo, branch, revision := gitrepo.Identify(s.Folder)
	s.Repo = repo
	if stored.Repo != "" && stored.Repo != stored.Folder {
		s.Repo = stored.Repo
	} else if s.Repo == s.Folder && s.Parent != "" {
		if parent, err := e.store.Session(ctx, s.Owner, s.Parent); err == nil && parent.Folder == s.Folder {
			s.Repo = cmp.Or(parent.Repo, s.Repo)
		}
	}
	if time.Since(s.Updated) < liveSpan {
		s.Branch = cmp.Or(s.Branch, stored.Branch, branch)
		if s.Branch == branch {
			s.Revision = cmp.Or(s.Revision, stored.Revision, revision)
		}
	}
	return nil
}
