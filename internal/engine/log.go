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

// Lineage gives a stored session's live path. It fails with
// transcript.ErrNotFound if there is no such session.
func (e *Engine) Lineage(ctx context.Context, owner, session string) ([]*transcript.Entry, error) {
	l, err := e.loadLog(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	return transcript.PathTo(l.entries, l.info.Leaf), nil
}
