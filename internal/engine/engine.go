// Package engine joins the store, the planner, the wire formats and recall.
// Every way into Unelide calls it. Start at [Conversation], and then [Exchange].
package engine

import (
	"context"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/store"
)

// Engine is safe for concurrent use.
type Engine struct {
	store    store.Store
	cache    cache
	pending  Pending
	callers  callers
	provider evidence.Provider // nil for the store

	background context.Context // of the queued writes
	abandon    context.CancelFunc
}

// Open opens the store at location, a file's path or a postgres:// URL, and
// creates it on first use. An empty location is $UNELIDE_STORE, or else a file
// in the user's data folder.
func Open(ctx context.Context, location string) (*Engine, error) {
	location, err := Locate(location)
	if err != nil {
		return nil, err
	}
	s, err := openStore(ctx, location)
	if err != nil {
		return nil, err
	}
	return New(s), nil
}

// New gives an engine over an open store, which it then owns.
func New(s store.Store) *Engine {
	e := &Engine{store: s, cache: cache{limit: DefaultCacheBytes, byKey: map[sessionKey]*cached{}, byReply: map[replyKey]*cached{}}}
	e.background, e.abandon = context.WithCancel(context.Background())
	return e
}

// SetCacheBytes bounds the memory that conversations keep between requests.
// Call it before any request.
func (e *Engine) SetCacheBytes(limit int64) { e.cache.limit = limit }

// Flush waits for what is written after a reply has been sent.
func (e *Engine) Flush() { e.Drain(context.Background()) }

// Drain is Flush for a shutdown. If ctx ends first, the writes that are left
// are given up, and so are any later ones.
func (e *Engine) Drain(ctx context.Context) {
	for _, q := range e.cache.queues() {
		if q.wait(ctx) != nil {
			e.abandon()
		}
	}
}

// Close flushes and closes the store.
func (e *Engine) Close() error {
	e.Flush()
	return e.store.Close()
}

// Store gives the store, for listing and copying what it holds.
func (e *Engine) Store() store.Store { return e.store }

// Reader searches and reads within scope.
func (e *Engine) Reader(scope store.Scope) recall.Reader {
	return recall.Reader{Store: e.store, Scope: scope}
}
