package engine

import (
	"context"
	"slices"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/store"
)

// RecallScope says what an agent may search and read beside its own conversation.
// The zero value adds nothing.
type RecallScope struct {
	Repository bool   // the same agent's earlier sessions there, as evidence chooses them
	From       string // the session that was handed over, with its sub-agents
}

// WithRelated widens r, whose first session is the one that asks.
func (e *Engine) WithRelated(r recall.Reader, wider RecallScope) recall.Reader {
	if wider == (RecallScope{}) {
		return r
	}
	asker := evidence.Scope{Owner: r.Scope.Owner}
	if len(r.Scope.Sessions) > 0 {
		asker.Asking = r.Scope.Sessions[0]
	}
	r.Related = func(ctx context.Context) (scope store.Scope, err error) {
		scope.Owner = asker.Owner
		if wider.From != "" {
			scope.Sessions, err = e.store.Family(ctx, asker.Owner, wider.From)
		}
		if err != nil || !wider.Repository {
			return scope, err
		}
		earlier, err := e.Evidence(asker).Readable(ctx)
		if err != nil && wider.From == "" {
			return store.Scope{}, err
		}
		scope.Sessions = slices.Compact(slices.Sorted(slices.Values(append(scope.Sessions, earlier.Sessions...))))
		return scope, nil
	}
	return r
}
