package cli

import (
	"context"
	"errors"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence/obelisk"
	"github.com/unelide/unelide/internal/source/importer"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	storeVariable = engine.StoreVariable

	storeHint  = "choose a store with --store PATH or " + storeVariable
	emptyStore = "the store is empty: add a transcript with `unelide import FILE`, or choose another with --store"
)

// openEngine opens the store that the user chose. The caller closes it.
func (a *app) openEngine(ctx context.Context) (*engine.Engine, error) {
	e, err := engine.Open(ctx, a.config.Store)
	if err != nil {
		return nil, withHint(err, storeHint)
	}
	e.SetCacheBytes(a.config.CacheBytes)
	if a.config.EvidenceProvider == "obelisk" {
		e.SetEvidenceProvider(obelisk.CLI{})
	}
	e.SetPending(func(ctx context.Context) (map[string]int, error) { return importer.Pending(ctx, e.Store(), "") })
	return e, nil
}

// openExisting opens the store that the user chose, and creates none.
func (a *app) openExisting(ctx context.Context) (*engine.Engine, error) {
	e, err := engine.OpenExisting(ctx, a.config.Store)
	if err != nil {
		return nil, withHint(err, storeHint)
	}
	return e, nil
}

func (a *app) withExisting(ctx context.Context, fn func(store.Store) error) error {
	e, err := a.openExisting(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	return fn(e.Store())
}

// withReader runs fn with a reader of all the owner's sessions.
func (a *app) withReader(ctx context.Context, fn func(recall.Reader) error) error {
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	return fn(e.Reader(store.Scope{Owner: a.config.Owner, All: true}))
}

func isEmpty(ctx context.Context, r recall.Reader) bool {
	sessions, err := r.Sessions(ctx)
	return err == nil && len(sessions) == 0
}

const sessionsHint = "`unelide sessions` lists the sessions"

// hintMissing adds hint to an error about a ref or session that was not found,
// unless the real cause is an empty store.
func hintMissing(ctx context.Context, r recall.Reader, err error, hint string) error {
	switch {
	case errors.Is(err, transcript.ErrNotFound) && isEmpty(ctx, r):
		return withHint(err, emptyStore)
	case errors.Is(err, transcript.ErrNotFound), errors.Is(err, recall.ErrMalformedRef), errors.Is(err, recall.ErrAmbiguous):
		return withHint(err, hint)
	}
	return err
}
