// Package store says what a database must do to hold the log. docs/format.md
// describes what is stored.
package store

import (
	"context"
	"iter"
	"time"

	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// Store holds sessions. It is safe for concurrent use, by several processes
// too. Nothing that it returns for one owner depends on another's data.
type Store interface {
	Eraser
	Follower
	Owners
	Skimmer

	// Append creates or updates the session and stores all of entries or none,
	// in order. They are durable once it returns nil. It skips the entries that
	// it already has, and sets every event's Ref to the stored one. Empty fields
	// of session leave the stored ones as they are.
	Append(ctx context.Context, session transcript.Session, entries []*transcript.Entry) (added int, err error)

	// Import is Append for several of owner's sessions and the units that they
	// were read from, all in one commit. It gives the entries added to each log.
	// A session keeps its own fields if it is newer than the log and came from
	// another source, so an old copy never winds it back.
	Import(ctx context.Context, owner string, logs []Log, units []Unit) (added []int, err error)

	// Units gives the latest of each path that Import was given, in any order.
	Units(ctx context.Context, owner string) ([]Unit, error)

	// AddRecords stores all of records or none. It reports false, and stores
	// none, if another writer got there first with any of their keys.
	AddRecords(ctx context.Context, owner, session string, records []transcript.Record) (won bool, err error)

	// AddRequest notes one model call.
	AddRequest(ctx context.Context, owner, session string, request transcript.Request) error

	// Session fails with transcript.ErrNotFound if there is no such session, or
	// if it was erased.
	Session(ctx context.Context, owner, id string) (SessionInfo, error)

	// Sessions lists an owner's sessions, the latest first and the undated last.
	Sessions(ctx context.Context, owner string) ([]SessionInfo, error)

	// Family gives a session's id, then those of its sub-agents at any depth, or
	// nothing if there is no such session. Other sessions don't add to its cost.
	Family(ctx context.Context, owner, id string) ([]string, error)

	// Entries yields a session's entries, of all branches, in the order stored.
	Entries(ctx context.Context, owner, session string) iter.Seq2[*transcript.Entry, error]

	// Path gives the entries from a session's root to leaf, or none if it has no
	// such entry. It reads no text of other branches.
	Path(ctx context.Context, owner, session string, leaf transcript.ID) ([]*transcript.Entry, error)

	// Records gives a session's records in the order stored.
	Records(ctx context.Context, owner, session string) ([]transcript.Record, error)

	// Requests gives a session's requests in the order stored.
	Requests(ctx context.Context, owner, session string) ([]transcript.Request, error)

	// Event fails with transcript.ErrNotFound, ErrExpired or ErrPurged.
	Event(ctx context.Context, scope Scope, ref transcript.Ref) (Found, error)

	// Search sees every event whose Append has returned, unless it has expired.
	Search(ctx context.Context, scope Scope, query Query) (Matches, error)

	// Reindex returns once the search index is as this program would write it.
	// It calls starting if there is work to do. A store that is open does the same
	// work in the background, and until then Search may miss other forms of a word.
	Reindex(ctx context.Context, starting func()) error

	// Expire sets the time from which a session's refs read as expired.
	Expire(ctx context.Context, owner, session string, at time.Time) error

	// Key gives the store's secret for keyed digests.
	Key(ctx context.Context) ([]byte, error)

	Checker
	Mover

	Close() error
}

// Log is a session with some of its entries.
type Log struct {
	Session transcript.Session
	Entries []*transcript.Entry
}

// Unit is what an import saw of files that are read together.
type Unit struct {
	Path    string // absolute
	Agent   string
	Stamp   Stamp
	Digest  []byte // of the files' contents
	Settled bool   // any later write is sure to change Stamp
	Skipped bool   // it held no transcript
}

// Stamp is what the file system says of a unit's files.
type Stamp struct {
	Size     int64 // of them all
	Modified int64 // the latest, in nanoseconds since 1970
	Changed  int64 // likewise, or zero where the system keeps no change time
	Inode    int64 // the sum of theirs
}

// SessionInfo is a session with its counts.
type SessionInfo struct {
	transcript.Session
	Events    int // without bookkeeping
	ToolCalls int
	Folds     int
	Expires   time.Time // zero for never
}

// Expired reports whether the session's retention has run out by now.
func (s SessionInfo) Expired(now time.Time) bool { return !s.Expires.IsZero() && !s.Expires.After(now) }

// Scope is what a reader may see. The zero value sees nothing.
type Scope struct {
	Owner    string
	All      bool     // every session of the owner
	Sessions []string // or only these

	// Leaf, if set, narrows a scope of one session to that entry and its
	// ancestors. Any other scope with a leaf sees nothing.
	Leaf transcript.ID
}

// Found is an event with its place in the log.
type Found struct {
	transcript.Event
	Session string
	Entry   transcript.ID
	Role    transcript.Role // Tool for a result, whichever role carried it
	Time    time.Time
}

// Query is a search. Empty filters match everything.
type Query struct {
	Text   string // as typed; no text is a syntax error
	Role   transcript.Role
	Tool   string // compared without case
	Status transcript.Status
	Offset int
	Limit  int

	// Since and Until, if set, bound an event's time; Until itself is left out. An
	// event without a time has its session's last, and fails both if there is none.
	Since, Until time.Time
	// Refs, unless it is nil, has the only events that may match.
	Refs []transcript.Ref
}

// Matches is one page of a search, the best first. Events with the same text
// count as one match, which is the latest of them. So do the copies of one call,
// or of its result, in several trees of a session.
type Matches struct {
	Found   []Found
	Total   int  // on all pages
	AtLeast bool // counting stopped at Total
	Partial bool // nothing had every word, so these have only some

	// Query is the text as it was searched for, with any word that was corrected.
	Query terms.Query
}
