package store

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// Mover is what it takes to copy a whole store exactly, beyond ordinary use.
type Mover interface {
	// Snapshot lends the store as it is at one moment, for one goroutine to read.
	Snapshot(ctx context.Context, use func(Store) error) error

	// Together lends the store to one goroutine, for writes to owner's sessions
	// that are committed at once. change must return any error that they give.
	Together(ctx context.Context, owner string, change func(Store) error) error

	// AdoptKey makes key the store's, unless it holds a session or a tombstone. It
	// reports whether the store now has that key.
	AdoptKey(ctx context.Context, key []byte) (has bool, err error)

	// Histories covers all of an owner's sessions, erased ones too, in the order stored.
	Histories(ctx context.Context, owner string) ([]History, error)

	// MergeHistory brings a stored session up to date with that of a copy.
	MergeHistory(ctx context.Context, owner string, h History) error

	// AddErased stores the shape of a session that was erased elsewhere, so that
	// its refs say so. It fails with fs.ErrExist if the session is here unerased.
	AddErased(ctx context.Context, owner string, h History, entries []*transcript.Entry) error
}

// History is what a store knows of a session that its source does not.
type History struct {
	Session, Parent string
	Created         time.Time
	Erasures        int
	Erased          string          // "purged" or "expired", if it went whole
	Expired         []transcript.ID // its erased events that were not purged
}
