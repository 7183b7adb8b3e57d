package sqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	defaultLimit = 10
	// A search of all sessions ranks only so many of the newest matches.
	maxCandidates = 1000
	// So many of a clause's matches tell how common it is.
	sampleSize = 256
)

// searcher runs one search in one snapshot.
type searcher struct {
	*conn
	Matcher
	filter Filter
}

// Search implements [store.Store]. A limit of zero gives ten matches.
func (s *Store) Search(ctx context.Context, scope store.Scope, query store.Query) (matches store.Matches, err error) {
	parsed := terms.Parse(query.Text)
	err = s.read(ctx, func(c *conn) error {
		search := &searcher{conn: c, filter: Filter{Query: query, Now: time.Now()}}
		if some, err := search.enter(scope); err != nil || !some {
			return err
		}
		for _, attempt := range parsed.Attempts() {
			matches, err = search.try(attempt, parsed.Literal)
			if err != nil || matches.Total > 0 {
				break
			}
		}
		return err
	})
	if err != nil {
		return store.Matches{}, err
	}
	return matches, nil
}

// enter reports whether the scope can hold anything.
func (s *searcher) enter(scope store.Scope) (some bool, err error) {
	f := &s.filter
	f.Owner, err = s.findOwner(scope.Owner)
	if err != nil || f.Owner == 0 {
		return false, err
	}
	if !scope.Leaf.IsZero() {
		f.Entries, err = s.path(scope)
		if err != nil || len(f.Entries) == 0 {
			return false, err
		}
	}
	f.Events, err = s.eventNumbers(f.Owner, f.Refs)
	if err != nil {
		return false, err
	}
	f.Bodies.First, f.Bodies.Last, err = s.bodyRange(f.Owner)
	if err != nil {
		return false, err
	}
	if !scope.All {
		f.Sessions = []int64{}
		for _, id := range scope.Sessions {
			at, err := s.findSession(scope.Owner, id)
			if err != nil {
				return false, err
			}
			f.Sessions = append(f.Sessions, at.session)
		}
	}
	s.Matcher, err = s.Match(*f)
	return err == nil, err
}

func (s *searcher) try(attempt terms.Attempt, literal string) (m store.Matches, err error) {
	candidates, cut, err := s.candidates(attempt, nil)
	if err != nil || len(candidates) == 0 {
		return m, err
	}
	shares, rare, err := s.shares(attempt.Clauses)
	if err != nil {
		return m, err
	}
	// New matches of a common word must not crowd out old ones of a rare word.
	if cut && attempt.Any && len(rare) > 0 {
		more, _, err := s.candidates(attempt, rare)
		if err != nil {
			return m, err
		}
		oldest := candidates[len(candidates)-1].Body
		candidates = append(candidates, slices.DeleteFunc(more, func(c rank.Candidate) bool { return c.Body >= oldest })...)
	}
	if err := rank.Sort(candidates, literal, shares, s.bodyText); err != nil {
		return m, err
	}
	candidates, err = rank.Collapse(candidates, s.trees)
	if err != nil {
		return m, err
	}

	m = store.Matches{Total: len(candidates), AtLeast: cut, Partial: attempt.Any}
	limit := s.filter.Limit
	if limit <= 0 {
		limit = defaultLimit
	}
	page := candidates[min(max(s.filter.Offset, 0), len(candidates)):]
	for _, c := range page[:min(limit, len(page))] {
		found, err := s.found(c.Event)
		if err != nil {
			return m, err
		}
		m.Found = append(m.Found, found)
	}
	return m, nil
}

// candidates cuts short only a search of all sessions.
func (s *searcher) candidates(attempt terms.Attempt, oneOf []terms.Clause) (list []rank.Candidate, cut bool, err error) {
	list, err = s.Candidates(attempt, oneOf, maxCandidates+1)
	if s.filter.Sessions == nil && len(list) > maxCandidates {
		return list[:maxCandidates], true, err
	}
	return list, false, err
}

// shares estimates the share of the owner's bodies that match each clause, from
// how far back its newest matches reach. The rare clauses have fewer than a sample.
func (s *searcher) shares(clauses []terms.Clause) (shares []float64, rare []terms.Clause, err error) {
	if len(clauses) == 1 {
		return []float64{1}, nil, nil // A lone clause has none to be weighed against.
	}
	owned := s.filter.Bodies
	for _, clause := range clauses {
		count, oldest, err := s.Sample(clause, sampleSize)
		if err != nil {
			return nil, nil, err
		}
		if count < sampleSize {
			oldest, rare = owned.First, append(rare, clause)
		}
		shares = append(shares, float64(count)/float64(owned.Last-oldest+1))
	}
	return shares, rare, nil
}
