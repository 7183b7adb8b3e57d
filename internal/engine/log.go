package engine

import (
	"context"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// log is a stored session's entries, of all branches.
type log struct {
	info    store.SessionInfo
	entries []*transcript.Entry
}

func (e *Engine) loadLog(ctx context.Context, owner, session string) (*log, error) {
	info, err := e.store.Session(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	l := &log{info: info}
	for entry, err := range e.store.Entries(ctx, owner, session) {
		if err != nil {
			return nil, err
		}
		wire.Restore(entry)
		l.entries = append(l.entries, entry)
	}
	return l, nil
}

// loadPath reads one branch. After many compactions, that is a small part of the log.
func (e *Engine) loadPath(ctx context.Context, owner, session string, leaf transcript.ID) ([]*transcript.Entry, error) {
	path, err := e.store.Path(ctx, owner, session, leaf)
	if err != nil {
		return nil, err
	}
	for _, entry := range path {
		wire.Restore(entry)
	}
	return path, nil
}

// Lineage gives a stored session's live path. It fails with
// transcript.ErrNotFound if there is no such session.
func (e *Engine) Lineage(ctx context.Context, owner, session string) ([]*transcript.Entry, error) {
	info, err := e.store.Session(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	return e.loadPath(ctx, owner, session, info.Leaf)
}
