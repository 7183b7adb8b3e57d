package recall

import (
	"context"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Allow is a host's check of one event. Any error denies it.
type Allow = func(ctx context.Context, session, ref string) error

// denied falls back on the scope's first session where the event's own is not known.
func (r Reader) denied(ctx context.Context, session string, ref transcript.Ref) bool {
	if session == "" && len(r.Scope.Sessions) > 0 {
		session = r.Scope.Sessions[0]
	}
	return r.Allow != nil && r.Allow(ctx, session, string(ref)) != nil
}

// allowedEvent is the store's Event, with a denied one unknown even if it has expired.
func (r Reader) allowedEvent(ctx context.Context, ref transcript.Ref) (store.Found, error) {
	found, err := r.Store.Event(ctx, r.Scope, ref)
	if r.denied(ctx, found.Session, ref) {
		return store.Found{}, transcript.ErrNotFound
	}
	return found, err
}

// allowedMatches is the store's Search without the denied events, in the page
// or in any count. It stops at the first allowed match after the page.
func (r Reader) allowedMatches(ctx context.Context, scope store.Scope, query store.Query) (store.Matches, error) {
	if r.Allow == nil {
		return r.Store.Search(ctx, scope, query)
	}
	var allowed store.Matches
	scan := query
	for scan.Offset, scan.Limit = 0, min(MaxLimit, 4*(query.Limit+1)); ; scan.Limit = min(MaxLimit, 4*scan.Limit) {
		batch, err := r.Store.Search(ctx, scope, scan)
		if err != nil {
			return store.Matches{}, err
		}
		for _, found := range batch.Found {
			if r.denied(ctx, found.Session, found.Ref) {
				continue
			}
			allowed.Total, allowed.Partial, allowed.Query = allowed.Total+1, batch.Partial, batch.Query
			allowed.AtLeast = len(allowed.Found) == query.Limit
			if allowed.AtLeast {
				return allowed, nil
			}
			if allowed.Total > query.Offset {
				allowed.Found = append(allowed.Found, found)
			}
		}
		scan.Offset += len(batch.Found)
		if len(batch.Found) < scan.Limit {
			return allowed, nil
		}
	}
}
