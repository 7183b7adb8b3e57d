package sqlite

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// A session's bodies are looked for in at most so many ranges of the index.
	maxRanges = 32
	// A shorter gap is quicker to scan than to skip.
	minGap = 1024
)

type matcher struct {
	*conn
	sqlstore.Filter
	ranges []sqlstore.Span // where the bodies in scope are
	staged []stagedBody
}

func (c *conn) Match(f sqlstore.Filter) (sqlstore.Matcher, error) {
	staged, err := c.stagedIn(f.Bodies)
	if err != nil || f.Sessions == nil {
		return &matcher{c, f, []sqlstore.Span{f.Bodies}, staged}, err
	}
	m := &matcher{conn: c, Filter: f, staged: staged}
	gap := max(minGap, (f.Bodies.Last-f.Bodies.First)/maxRanges)
	return m, c.Query(`SELECT body FROM events INDEXED BY events_by_session
		WHERE searchable AND session IN LIST(?) ORDER BY body`, []any{f.Sessions}, func(r *sqlstore.Row) error {
		body := r.Int64()
		if n := len(m.ranges); n > 0 && body-m.ranges[n-1].Last <= gap {
			m.ranges[n-1].Last = body
		} else {
			m.ranges = append(m.ranges, sqlstore.Span{First: body, Last: body})
		}
		return nil
	})
}

// selectCandidates joins each body of source to its latest event in scope. The
// arguments that it gives are ?1 to ?8.
func (m *matcher) selectCandidates(source, body, counts string) (sql string, args []any) {
	index, scope := "events_by_body", ""
	if m.Sessions != nil {
		index, scope = "events_by_session", "AND e.session IN LIST(?7) AND (?8 IS NULL OR e.entry IN LIST(?8))"
	}
	where, args := m.Where()
	return `SELECT ` + body + `, latest.number, latest.time, latest.kind = 'call', latest.session, latest.call_id,
			(SELECT size FROM bodies WHERE number = ` + body + `), ` + counts + `
		FROM ` + source + ` CROSS JOIN events latest ON latest.number = (
			SELECT e.number FROM events e INDEXED BY ` + index + ` CROSS JOIN sessions s
			WHERE e.body = ` + body + ` AND ` + where + ` AND (?6 = '' OR same_tool(e.tool, ?6)) ` + scope + `
			ORDER BY e.time DESC, e.number DESC LIMIT 1) `, append(args, m.Tool, m.Sessions, m.Entries)
}

func (m *matcher) Candidates(attempt terms.Attempt, oneOf []terms.Clause, limit int) (list []rank.Candidate, err error) {
	collect := func(r *sqlstore.Row) error {
		list = append(list, r.Candidate(attempt.Clauses))
		return nil
	}
	match := expression(attempt.Clauses, attempt.Any)
	if len(oneOf) > 0 {
		match += " AND " + expression(oneOf, true)
	}
	if m.Sessions != nil {
		limit = math.MaxInt32
	}
	sql, args := m.selectCandidates("search", "search.rowid", "phrase_counts(search)")
	sql += `WHERE search MATCH ?9 AND search.rowid BETWEEN ?10 AND ?11 ORDER BY search.rowid DESC LIMIT ?12`
	for _, within := range m.ranges {
		if err := m.conn.Query(sql, slices.Concat(args, []any{match, within.First, within.Last, limit}), collect); err != nil {
			return nil, err
		}
	}
	sql, args = m.selectCandidates("staged", "staged.body", "?9")
	sql += `WHERE staged.body = ?10`
	for _, b := range m.staged {
		if !b.matches(attempt) || len(oneOf) > 0 && !slices.ContainsFunc(oneOf, b.holds) {
			continue
		}
		if err := m.conn.Query(sql, slices.Concat(args, []any{b.counts(attempt.Clauses), b.number}), collect); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(list, func(a, b rank.Candidate) int { return cmp.Compare(b.Body, a.Body) })
	return list[:min(len(list), limit)], nil
}

func (m *matcher) Sample(clause terms.Clause, limit int) (count int, oldest int64, err error) {
	var bodies []int64
	err = m.conn.Query(`SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?`,
		[]any{expression([]terms.Clause{clause}, false), m.Bodies.First, m.Bodies.Last, limit}, func(r *sqlstore.Row) error {
			bodies = append(bodies, r.Int64())
			return nil
		})
	for _, b := range m.staged {
		if b.holds(clause) {
			bodies = append(bodies, b.number)
		}
	}
	if err != nil || len(bodies) == 0 {
		return 0, 0, err
	}
	slices.Sort(bodies)
	count = min(len(bodies), limit)
	return count, bodies[len(bodies)-count], nil
}

// expression writes clauses in FTS5's query language. Terms hold no quotes, so
// no typed text can become syntax.
func expression(clauses []terms.Clause, oneIsEnough bool) string {
	groups := make([]string, len(clauses))
	for i, clause := range clauses {
		forms := make([]string, len(clause.Forms))
		for j, form := range clause.Forms {
			forms[j] = `"` + strings.Join(form, " ") + `"`
			if clause.Prefix {
				forms[j] += "*"
			}
		}
		groups[i] = "(" + strings.Join(forms, " OR ") + ")"
	}
	if oneIsEnough {
		return "(" + strings.Join(groups, " OR ") + ")"
	}
	return strings.Join(groups, " AND ")
}

// phraseCounts is an SQL function. It gives one byte for how often each phrase
// occurs in the matched body. FTS5's own bm25 would read every match of every
// owner.
//
// It must not call fts.ColumnSize or the like: go-sqlite3 v0.38 misaligns
// SQLite's stack for them, which corrupts memory.
func phraseCounts(fts fts5.Context, result sqlite3.Context, _ ...sqlite3.Value) {
	var blob []byte
	for phrase := range fts.PhraseCount() {
		places, err := fts.PhraseIter(phrase)
		if err != nil {
			result.ResultError(err)
			return
		}
		count := byte(0)
		for range places {
			if count++; count == sqlstore.MaxCount {
				break
			}
		}
		blob = append(blob, count)
	}
	result.ResultBlob(blob)
}

// sameTool is an SQL function.
func sameTool(result sqlite3.Context, args ...sqlite3.Value) {
	result.ResultBool(sqlstore.SameTool(args[0].Text(), args[1].Text()))
}
