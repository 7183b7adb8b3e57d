package sqlstore

import (
	"context"
	"errors"
	"slices"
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
	// Upgrade brings the tables of format 1 to [Format]. It changes no row of theirs.
	Upgrade() error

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
	InScope  []int64 // the bodies of those sessions, in order
	Entries  []int64 // those on the leaf's path, or nil without a leaf
	Events   []int64 // those that Refs names
}

// Has reports whether one of the owner's bodies is in the sessions.
func (f *Filter) Has(body int64) bool {
	_, found := slices.BinarySearch(f.InScope, body)
	return found || f.Sessions == nil
}

// bodiesUpTo counts the bodies in scope that are numbered last or lower.
func (f *Filter) bodiesUpTo(last int64) int64 {
	if f.Sessions == nil {
		return last - f.Bodies.First + 1
	}
	n, _ := slices.BinarySearch(f.InScope, last+1)
	return int64(n)
}

// Where gives the condition on an event e and its session s, without the tool
// and the scope. Its arguments are ?1 to ?5.
func (f *Filter) Where() (sql string, args []any) {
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
// add little to a score.
const MaxCount = 8

// Matcher reads the search index for one search. A body is in scope if the
// filter [Filter.Has] it.
type Matcher interface {
	// Scan visits, in any order, the bodies in scope that meet the condition. It
	// gives a number of terms that the body has at least, and a byte for the count
	// of each form of the condition's clauses.
	Scan(c Condition, visit func(body int64, leastLength int, counts []byte)) error

	// Lengths visits, in any order, bodies that Scan gave, with their numbers of terms.
	Lengths(bodies []int64, visit func(body int64, length int)) error

	// Sample counts up to limit of the first bodies in scope that match clause, and
	// gives the last of them.
	Sample(clause terms.Clause, limit int) (count int, last int64, err error)

	// Known gives those of words that a body in scope has as a term, and maybe more of them.
	Known(words []string) ([]string, error)

	// Latest visits each body's latest event that passes the filter, if it has one.
	Latest(bodies []int64, visit func(rank.Candidate)) error
}

// CandidateColumns is what [Row.Candidate] reads of an event e.
const CandidateColumns = `e.body, e.number, e.time, e.kind, e.origin, e.session, e.call_id`

// Candidate reads an event that has a matching body.
func (r *Row) Candidate() rank.Candidate {
	return rank.Candidate{Match: rank.Match{Body: r.Int64()}, Event: r.Int64(), Time: r.Time(),
		Kind: transcript.Kind(r.String()), Origin: transcript.Origin(r.String()), Session: r.Int64(), CallID: r.String()}
}

// IsVerdict reports whether err is an answer about what was asked for, and no
// fault of the store.
func IsVerdict(err error) bool {
	return errors.Is(err, transcript.ErrNotFound) || errors.Is(err, transcript.ErrExpired) || errors.Is(err, transcript.ErrPurged)
}
