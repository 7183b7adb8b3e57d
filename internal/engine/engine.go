// Package engine joins the store, the planner, the wire formats and recall.
// Every way into Unelide calls it.
package engine

import (
	"context"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
)

// Engine is safe for concurrent use.
type Engine struct {
	store store.Store
	live  conversations
	later backlog

	pending Pending
}

// Open opens the store at location, a file's path or a postgres:// URL, and
// creates it on first use. An empty location is $UNELIDE_STORE, or else a file
// in the user's data folder.
func Open(ctx context.Context, location string) (_ *Engine, err error) {
	if location, err = Locate(location); err != nil {
		return nil, err
	}
	s, err := openStore(ctx, location)
	if err != nil {
		return nil, err
	}
	return New(s), nil
}

// New gives an engine over an open store, which it then owns.
func New(s store.Store) *Engine { return &Engine{store: s} }

// Flush waits for what is written after a reply has been sent.
func (e *Engine) Flush() { e.later.wait() }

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
