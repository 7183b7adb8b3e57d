package store

import (
	"context"

	"github.com/unelide/unelide/internal/transcript"
)

// Checker verifies a whole store, of every owner, while others use it.
type Checker interface {
	// Check changes nothing and carries on past damage. An error means that it
	// could not look, and not that it found something.
	Check(ctx context.Context) (Checked, error)

	// Repair rebuilds what is derived: the search index and the sessions' counts.
	Repair(ctx context.Context) error
}

// Checked says how much a check read, and what it found.
type Checked struct {
	Sessions, Events, Bodies, Records int
	Damage                            []Damage
}

// Damage is one fault. It holds no conversation text.
type Damage struct {
	Part    Part
	Owner   string
	Session string         // empty if it belongs to none
	Ref     transcript.Ref // likewise
	Problem string
}

// Part is the kind of thing that is damaged.
type Part string

// The parts of a store.
const (
	PartDatabase Part = "database"
	PartSession  Part = "session"
	PartEntry    Part = "entry"
	PartEvent    Part = "event"
	PartBody     Part = "body"
	PartEnvelope Part = "envelope"
	PartBlock    Part = "block"
	PartRecord   Part = "record"
	PartRequest  Part = "request"
	PartCounts   Part = "counts"
	PartSearch   Part = "search"
)

// Derived reports whether Repair rebuilds the part.
func (p Part) Derived() bool { return p == PartCounts || p == PartSearch }
