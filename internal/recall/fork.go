package recall

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// sources gives the sessions that hold the history from before a fork began. A fork
// that was made after its client's compaction has only the summary of that history.
func (r Reader) sources(ctx context.Context, session string) (ids []string, err error) {
	for {
		info, err := r.Store.Session(ctx, r.Scope.Owner, session)
		if errors.Is(err, transcript.ErrNotFound) {
			return ids, nil
		}
		if err != nil || info.Parent == "" || slices.Contains(ids, info.Parent) {
			return ids, err
		}
		compacted, err := r.opensCompacted(ctx, session)
		if err != nil || !compacted {
			return ids, err
		}
		session, ids = info.Parent, append(ids, info.Parent)
	}
}

// opensCompacted reports whether a compaction precedes the session's first reply.
func (r Reader) opensCompacted(ctx context.Context, session string) (bool, error) {
	for e, err := range r.Store.Entries(ctx, r.Scope.Owner, session) {
		if err != nil || e.Role == transcript.Assistant {
			return false, err
		}
		if e.Compacts || slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Origin == transcript.Summary }) {
			return true, nil
		}
	}
	return false, nil
}
