package sqlite

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/terms"
)

const (
	defaultLimit = 10
	// A search of all sessions ranks only so many of the newest matches.
	maxCandidates = 2000
	// So many of a clause's matches tell how common it is.
	sampleSize = 256
	// A session's bodies are looked for in at most so many ranges of the index.
	maxRanges = 32
	// A shorter gap is quicker to scan than to skip.
	minGap = 1024
)

// span is a range of body numbers, both ends included.
type span struct{ first, last int64 }

// searcher runs one search in one snapshot.
type searcher struct {
	*conn
	asked    store.Query
	now      time.Time
	owned    span
	ranges   []span // where the bodies in scope are
	sessions any    // their numbers as a JSON array, or nil for all the owner's
	entries  any    // likewise those on the leaf's path, or nil without a leaf
}

// Search implements [store.Store]. A limit of zero gives ten matches.
func (s *Store) Search(ctx context.Context, scope store.Scope, query store.Query) (matches store.Matches, err error) {
	parsed := terms.Parse(query.Text)
	err = s.read(ctx, func(c *conn) error {
		search := &searcher{conn: c, asked: query, now: time.Now()}
		if err := search.enter(scope); err != nil {
			return err
		}
		for _, attempt := range parsed.Attempts() {
			if matches, err = search.try(attempt, parsed.Literal); err != nil || matches.Total > 0 {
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

// enter finds the ranges of the index that hold the scope's bodies.
func (s *searcher) enter(scope store.Scope) error {
	owner, err := s.findOwner(scope.Owner)
	if err != nil || owner == 0 {
		return err
	}
	if !scope.Leaf.IsZero() {
		path, err := s.path(scope)
		if err != nil || len(path) == 0 {
			return err
		}
		s.entries = jsonArray(path)
	}
	if s.owned.first, s.owned.last, err = s.bodyRange(owner); err != nil || scope.All {
		s.ranges = []span{s.owned}
		return err
	}
	sessions := []int64{}
	for _, id := range scope.Sessions {
		at, err := s.findSession(scope.Owner, id)
		if err != nil {
			return err
		}
		sessions = append(sessions, at.session)
	}
	s.sessions = jsonArray(sessions)
	gap := max(minGap, (s.owned.last-s.owned.first)/maxRanges)
	return s.query(`SELECT body FROM events INDEXED BY events_by_session
		WHERE searchable AND session IN (SELECT value FROM json_each(?)) ORDER BY body`, []any{s.sessions}, func(r *row) error {
		body := r.int64()
		if n := len(s.ranges); n > 0 && body-s.ranges[n-1].last <= gap {
			s.ranges[n-1].last = body
		} else {
			s.ranges = append(s.ranges, span{body, body})
		}
		return nil
	})
}

func jsonArray(numbers []int64) string {
	list, _ := json.Marshal(numbers) // Integers always encode.
	return string(list)
}

func (s *searcher) try(attempt terms.Attempt, literal string) (m store.Matches, err error) {
	match := expression(attempt.Clauses, attempt.Any)
	candidates, cut, err := s.candidates(match, attempt.Clauses)
	if err != nil || len(candidates) == 0 {
		return m, err
	}
	shares, rare, err := s.shares(attempt.Clauses)
	if err != nil {
		return m, err
	}
	// New matches of a common word must not crowd out old ones of a rare word.
	if cut && attempt.Any && len(rare) > 0 {
		more, _, err := s.candidates(match+" AND "+expression(rare, true), attempt.Clauses)
		if err != nil {
			return m, err
		}
		oldest := candidates[len(candidates)-1].Body
		candidates = append(candidates, slices.DeleteFunc(more, func(c rank.Candidate) bool { return c.Body >= oldest })...)
	}
	if err := rank.Sort(candidates, literal, shares, s.bodyText); err != nil {
		return m, err
	}
	if candidates, err = rank.Collapse(candidates, s.trees); err != nil {
		return m, err
	}

	m = store.Matches{Total: len(candidates), AtLeast: cut, Partial: attempt.Any}
	limit := s.asked.Limit
	if limit <= 0 {
		limit = defaultLimit
	}
	page := candidates[min(max(s.asked.Offset, 0), len(candidates)):]
	for _, c := range page[:min(limit, len(page))] {
		found, err := s.found(c.Event)
		if err != nil {
			return m, err
		}
		m.Found = append(m.Found, found)
	}
	return m, nil
}

// The two searches differ in how they find a body's latest event in scope.
const (
	selectCandidates = `SELECT search.rowid, latest.number, latest.time, latest.kind = 'call',
			latest.session, latest.call_id,
			(SELECT size FROM bodies WHERE number = search.rowid), phrase_counts(search)
		FROM search CROSS JOIN events latest ON latest.number = (SELECT e.number FROM events e INDEXED BY `
	filterCandidates = ` CROSS JOIN sessions s ON s.number = e.session
			WHERE e.body = search.rowid AND e.searchable AND e.erased IS NULL AND (s.expires IS NULL OR s.expires > ?4)
			AND (?5 IS NULL OR e.role = ?5)
			AND (?6 IS NULL OR e.kind = 'result' AND coalesce(e.status, 'unknown') = ?6)
			AND (?7 IS NULL OR same_tool(e.tool, ?7)) `
	orderCandidates = ` ORDER BY e.time DESC, e.number DESC LIMIT 1)
		WHERE search MATCH ?1 AND search.rowid BETWEEN ?2 AND ?3`

	searchOwner = selectCandidates + `events_by_body` + filterCandidates + orderCandidates +
		` ORDER BY search.rowid DESC LIMIT ?8`
	searchSessions = selectCandidates + `events_by_session` + filterCandidates +
		`AND e.session IN (SELECT value FROM json_each(?8))
			AND (?9 IS NULL OR e.entry IN (SELECT value FROM json_each(?9)))` + orderCandidates
)

// candidates lists the bodies in scope that match and pass the filters. Only a
// search of all sessions is ever cut short, and it lists the newest first.
func (s *searcher) candidates(match string, clauses []terms.Clause) (list []rank.Candidate, cut bool, err error) {
	sql, bound := searchSessions, []any{s.sessions, s.entries}
	if s.sessions == nil {
		sql, bound = searchOwner, []any{maxCandidates + 1}
	}
	q := s.asked
	for _, within := range s.ranges {
		args := []any{match, within.first, within.last, s.now, optional(q.Role), optional(q.Status), optional(q.Tool)}
		err := s.query(sql, append(args, bound...), func(r *row) error {
			c := rank.Candidate{Body: r.int64(), Event: r.int64(), Time: r.time(), Call: r.int() != 0,
				Session: r.int64(), CallID: r.string(), Bytes: r.int()}
			c.Counts = clauseCounts(r.bytes(), clauses)
			list = append(list, c)
			return nil
		})
		if err != nil {
			return nil, false, err
		}
	}
	if s.sessions == nil && len(list) > maxCandidates {
		return list[:maxCandidates], true, nil
	}
	return list, false, nil
}

// shares estimates the share of the owner's bodies that match each clause, from
// how far back its newest matches reach. The rare clauses have fewer than a sample.
func (s *searcher) shares(clauses []terms.Clause) (shares []float64, rare []terms.Clause, err error) {
	if len(clauses) == 1 {
		return []float64{1}, nil, nil // A lone clause has none to be weighed against.
	}
	for i, clause := range clauses {
		args := []any{expression(clauses[i:i+1], false), s.owned.first, s.owned.last, sampleSize}
		err := s.query(`SELECT count(*), min(rowid) FROM
			(SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)`, args, func(r *row) error {
			count, oldest := r.int(), r.int64()
			if count < sampleSize {
				oldest, rare = s.owned.first, append(rare, clause)
			}
			shares = append(shares, float64(count)/float64(s.owned.last-oldest+1))
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return shares, rare, nil
}
