package store

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// Eraser takes text out of a store for good. docs/data.md says what goes.
//
// Afterwards a write to an erased session fails with transcript.ErrPurged or
// ErrExpired, except that Import skips it. Append and Import store a purged text's
// event without it and set its Purged, and AddRecords refuses what was made before.
type Eraser interface {
	// PurgeEvent erases an event's text, its copies and quotations in that session and
	// its relatives, and what was derived from them. Purging it again only clears the files again.
	PurgeEvent(ctx context.Context, owner string, ref transcript.Ref) (Erased, error)

	// PurgeSession does the same for all of a session and its sub-agents.
	PurgeSession(ctx context.Context, owner, session string) (Erased, error)

	// PreviewEvent and PreviewSession say what those would take now, apart from
	// Bytes, and change nothing.
	PreviewEvent(ctx context.Context, owner string, ref transcript.Ref) (Erased, error)
	PreviewSession(ctx context.Context, owner, session string) (Erased, error)

	// Collect erases, as expired, the sessions that are due.
	Collect(ctx context.Context, r Retention) (Erased, error)

	// MarkPurged sets Purged on the events that Append would, and stores nothing.
	MarkPurged(ctx context.Context, owner, session string, entries []*transcript.Entry) error

	// Tombstones gives an owner's tombstones, in the order of their digests.
	Tombstones(ctx context.Context, owner string) ([]Tombstone, error)

	// AddTombstones takes those of any store. They keep text out from then on,
	// and erase nothing that is already here.
	AddTombstones(ctx context.Context, owner string, tombstones []Tombstone) error
}

// Tombstone stands for something that must not be stored again.
type Tombstone struct {
	Digest []byte // opaque, and valid in any store
	Time   time.Time
}

// Retention says which sessions are due: those past their own expiry, and those
// that have been idle for longer than Idle.
type Retention struct {
	Owner  string // empty for every owner
	Now    time.Time
	Idle   time.Duration // zero for no limit
	DryRun bool          // only list the sessions
}

// Erased says what an erasure took.
type Erased struct {
	Sessions []SessionName // that went whole
	Singles  []ErasedEvent // the events that went from sessions that stay
	Events   int           // without bookkeeping
	Records  int
	Bytes    int64    // of the bodies that were freed, unpacked
	Remains  []string // the owner's sessions that still hold some of the same text
}

// SessionName tells a session from all others in a store.
type SessionName struct{ Owner, ID string }

// ErasedEvent names one event of an erasure.
type ErasedEvent struct {
	Ref     transcript.Ref
	Kind    transcript.Kind
	Session string
}
