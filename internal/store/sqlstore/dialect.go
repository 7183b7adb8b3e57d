package sqlstore

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// Dialect is what differs between databases. Its errors name the store and give
// the cause in a user's words, except those for which [IsVerdict] holds.
type Dialect interface {
	// Read gives use one snapshot of the store.
	Read(ctx context.Context, use func(Conn) error) error

	// Write holds at least lock, and durably commits all that change does, or
	// nothing. Under a session's lock it may run change again.
	Write(ctx context.Context, lock Lock, change func(Conn) error) error

	// AfterErasure follows the commit of a write that called BeforeErasure. It
	// clears what it can of the deleted bytes from the database's files.
	AfterErasure(ctx context.Context) error
	// AfterReindex does the same for retired terms, in writes that are each short.
	AfterReindex(ctx context.Context) error

	ReadOnly() bool
	Close() error
}

// Lock says which other writers a write keeps out.
type Lock struct {
	Store   bool   // all of them
	Owner   string // or those of this owner
	Session string // and, unless this is empty, only of this session
}

// Querier runs statements. An argument is nil, bool, int, int64, string, []byte,
// []int64, transcript.ID or time.Time. A zero id or time binds as null.
type Querier interface {
	// Query calls visit for each row, until that fails.
	Query(sql string, args []any, visit func(*Row) error) error
	Exec(sql string, args ...any) error
}

// Conn is a connection inside a transaction.
type Conn interface {
	Querier
	// QueryEach runs one query n times, in as few round trips as it can. Every
	// run may come before the first visit.
	QueryEach(sql string, n int, args func(i int) []any, visit func(i int, r *Row) error) error

	// Format gives the store's format, or 0 if it has no tables yet.
	Format() (int64, error)
	// Create makes the tables.
	Create() error

	// LockLog lets the writer of one session add events and bodies, whose refs
	// and numbers all the owner's sessions share. It lasts until the commit.
	LockLog(owner int64) error
	// LastEvent gives the number that the owner's next event follows.
	LastEvent(owner int64) (int64, error)

	// Index adds a body's terms, each followed by a space, to the search index.
	Index(body int64, terms []byte) error
	// Unindex takes a body out of the search index, if it is there.
	Unindex(body int64) error
	// Retire is Unindex for bodies that are about to be indexed again. Their old
	// terms may stay in the files until AfterReindex.
	Retire(bodies []int64) error
	ClearIndex() error
	// EachIndexed visits the bodies in the search index, in order.
	EachIndexed(visit func(body int64) error) error
	Match(Filter) (Matcher, error)

	// BeforeErasure says that what this write goes on to delete must not linger.
	BeforeErasure() error
}

// Span is a range of body numbers, both ends included.
type Span struct{ First, Last int64 }

// Filter says which events a search may find.
type Filter struct {
	store.Query
	Now      time.Time
	Owner    int64
	Bodies   Span    // all the owner's
	Sessions []int64 // nil for all the owner's
	Entries  []int64 // those on the leaf's path, or nil without a leaf
	Events   []int64 // those that Refs names
}

// Where gives the condition on an event e and its session s, without the tool
// and the scope. Its arguments are ?1 to ?5.
func (f Filter) Where() (sql string, args []any) {
	return `s.number = e.session AND e.searchable AND e.erased IS NULL AND (s.expires IS NULL OR s.expires > ?1)
			AND (?2 OR e.role = ?3 OR ?3 = 'user' AND e.origin = 'relayed') AND (?4 OR e.kind = 'result' AND coalesce(e.status, 'unknown') = ?5)` + f.narrowing(),
		[]any{f.Now, f.Role == "", string(f.Role), f.Status == "", string(f.Status)}
}

// SameTool compares a stored tool's name with a filter's. Aliases are resolved on
// reading, so that one which is added later applies to what is already stored.
func SameTool(stored, asked string) bool {
	return strings.EqualFold(stored, asked) || stored != "" && strings.EqualFold(clients.Canonical(stored), clients.Canonical(asked))
}

// MaxCount is where a [Matcher] stops counting a phrase in a body. More repeats
// add next to nothing to a score.
const MaxCount = 32

// Matcher reads the search index for one search.
type Matcher interface {
	// Candidates lists the bodies that match the attempt, and any of oneOf if that
	// is not empty, each with its latest event that passes the filter. In a search
	// of all sessions it lists the newest first, and at most limit.
	Candidates(attempt terms.Attempt, oneOf []terms.Clause, limit int) ([]rank.Candidate, error)

	// Sample counts up to limit of the owner's newest bodies that match clause,
	// whatever the filter, and gives the oldest of them.
	Sample(clause terms.Clause, limit int) (count int, oldest int64, err error)
}

// Candidate reads a body, its event's number, time, whether that is a call, its
// session and call id, the body's size, and a byte for the count of each form of
// the clauses.
func (r *Row) Candidate(clauses []terms.Clause) rank.Candidate {
	c := rank.Candidate{Body: r.Int64(), Event: r.Int64(), Time: r.Time(), Call: r.Bool(),
		Session: r.Int64(), CallID: r.String(), Bytes: r.Int(), Counts: make([]int, len(clauses))}
	forms := r.Bytes()
	for i, clause := range clauses {
		for _, count := range forms[:len(clause.Forms)] {
			c.Counts[i] = max(c.Counts[i], int(count))
		}
		forms = forms[len(clause.Forms):]
	}
	return c
}

// IsVerdict reports whether err is an answer about what was asked for, and no
// fault of the store.
func IsVerdict(err error) bool {
	return errors.Is(err, transcript.ErrNotFound) || errors.Is(err, transcript.ErrExpired) || errors.Is(err, transcript.ErrPurged)
}
