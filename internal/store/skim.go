package store

import (
	"context"

	"github.com/unelide/unelide/internal/transcript"
)

// Skimmer reads a small part of a session, for less than [Store.Entries] costs.
// A visit returns false to stop, and must not use the store. As with Entries,
// the caller checks expiry.
type Skimmer interface {
	// Skim visits the events that pick chooses, of all branches, in the order stored.
	Skim(ctx context.Context, owner, session string, pick Pick, visit func(transcript.Event) bool) error

	// Bookkeeping visits the bytes of the short bookkeeping entries, the latest first.
	// It passes over those that unpack to more than maxBytes, without unpacking them.
	Bookkeeping(ctx context.Context, owner, session string, maxBytes int, visit func(raw []byte) bool) error
}

// Pick chooses events.
type Pick struct {
	Kind        transcript.Kind
	Origin      transcript.Origin // empty for any
	WithoutText bool
}
