package sqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

// A search scores bodies by the index alone, whatever their age, and then takes
// them best first, a block at a time, to find their events and rank them fully.
// It stops once the page is filled. The blocks don't depend on which page is
// asked for, so pages fit together.

const (
	defaultLimit = 10
	blockSize    = 200
	// A search of some sessions counts so many matches, and one of all a block.
	countInSessions = 3000
)

// searcher runs one search in one snapshot.
type searcher struct {
	*conn
	Matcher
	filter Filter
	stale  bool // some bodies have unstemmed terms
	shares map[string]float64

	query   terms.Query
	counted []countedClause
	ranker  *rank.Ranker
	rounds  [][]Need // the scans of the index that are still to do
	waiting *rank.Queue
	scored  map[int64]bool
	texts   map[int64]string // the short ones that were read since nextBlock began
}

// Search implements [store.Store]. A limit of zero gives ten matches.
func (s *Store) Search(ctx context.Context, scope store.Scope, query store.Query) (matches store.Matches, err error) {
	parsed := terms.Parse(query.Text)
	if len(parsed.Words) == 0 {
		return store.Matches{}, ctx.Err()
	}
	err = s.read(ctx, func(c *conn) error {
		search := &searcher{conn: c, filter: Filter{Query: query, Now: time.Now()}, query: parsed, shares: map[string]float64{}, scored: map[int64]bool{}}
		if some, err := search.enter(scope); err != nil || !some {
			return err
		}
		if err := search.loosen(); err != nil {
			return err
		}
		if err := search.plan(); err != nil || search.ranker == nil {
			return err
		}
		matches, err = search.page()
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
		f.InScope, err = s.numbers(`SELECT body FROM events WHERE searchable AND body IS NOT NULL AND session IN LIST(?)`, f.Sessions)
		if err != nil || len(f.InScope) == 0 {
			return false, err
		}
		slices.Sort(f.InScope)
		f.InScope = slices.Compact(f.InScope)
	}
	index, err := s.indexState()
	if err != nil {
		return false, err
	}
	s.stale = index.stale()
	s.Matcher, err = s.Match(*f)
	return err == nil, err
}

func (s *searcher) page() (m store.Matches, err error) {
	start, limit := max(s.filter.Offset, 0), s.filter.Limit
	if limit <= 0 {
		limit = defaultLimit
	}
	counted := 0
	if s.filter.Sessions != nil && !s.quoted() {
		counted = countInSessions
	}
	var ranked []rank.Candidate
	copies := rank.NewCopies(s.trees)
	for s.more() && (len(ranked)-start <= limit || len(ranked) < counted) {
		block, err := s.nextBlock()
		if err != nil {
			return m, err
		}
		sorter := s.ranker.Sorter(block, s.text)
		for i := range block {
			// Those after the page are only counted, in any order.
			if len(ranked)-start < limit {
				if err := sorter.Settle(i); err != nil {
					return m, err
				}
			}
			seen, err := copies.Seen(block[i])
			if err != nil {
				return m, err
			}
			if !seen {
				ranked = append(ranked, block[i])
			}
		}
	}
	if len(ranked) == 0 {
		return m, nil
	}
	complete := s.waiting.HasComplete() ||
		slices.ContainsFunc(ranked, func(c rank.Candidate) bool { return s.ranker.Complete(c.Match) })
	m = store.Matches{Total: len(ranked), AtLeast: s.more(), Partial: !complete, Query: s.query}
	page := ranked[min(start, len(ranked)):]
	for _, c := range page[:min(limit, len(page))] {
		found, err := s.found(c.Event)
		if err != nil {
			return m, err
		}
		m.Found = append(m.Found, found)
	}
	return m, nil
}

func (s *searcher) more() bool { return s.waiting.Len() > 0 || len(s.rounds) > 0 }

func (s *searcher) quoted() bool {
	return slices.ContainsFunc(s.query.Words, func(c terms.Clause) bool { return c.Quoted })
}

// nextBlock gives the next of the matches that pass the filter, all from one round.
func (s *searcher) nextBlock() (block []rank.Candidate, err error) {
	s.texts = map[int64]string{}
	if s.waiting.Len() == 0 {
		if err := s.scanRound(); err != nil {
			return nil, err
		}
	}
	for s.waiting.Len() > 0 && len(block) < blockSize {
		batch, err := s.waiting.Take(blockSize, s.Lengths)
		if err != nil {
			return nil, err
		}
		bodies := make([]int64, len(batch))
		for i, m := range batch {
			bodies[i] = m.Body
		}
		latest := map[int64]rank.Candidate{}
		if err := s.Latest(bodies, func(c rank.Candidate) { latest[c.Body] = c }); err != nil {
			return nil, err
		}
		for _, m := range batch {
			c, ok := latest[m.Body]
			if ok && s.quoted() {
				text, err := s.text(m.Body)
				if err != nil {
					return nil, err
				}
				// The index has the redacted text, which is slower to make and seldom differs.
				text = terms.Unescape(text)
				ok = s.query.HoldsQuoted(text) || s.query.HoldsQuoted(redact.Text(text))
			}
			if ok {
				c.Match = m
				block = append(block, c)
			}
		}
	}
	return block, nil
}

// text spares the ranking a second read of what was checked for a quotation. A
// short text costs as much to read as all that is packed with it.
func (s *searcher) text(body int64) (text string, err error) {
	const shortBytes = 16 << 10
	text, ok := s.texts[body]
	if ok {
		return text, nil
	}
	text, err = s.bodyText(body)
	if err == nil && len(text) <= shortBytes {
		s.texts[body] = text
	}
	return text, err
}
