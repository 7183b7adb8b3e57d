package sqlite

import (
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/terms"
)

const (
	// A session's bodies are looked for in at most so many ranges of the index.
	maxRanges = 32
	// A shorter gap is quicker to scan than to skip.
	minGap = 1024
)

func (c *conn) Index(body int64, terms []byte) error {
	return c.Exec(`INSERT INTO search (rowid, terms) VALUES (?, ?)`, body, terms)
}

func (c *conn) Unindex(body int64) error {
	c.unindexed = c.erasing
	return c.Exec(`DELETE FROM search WHERE rowid = ?`, body)
}

// dropErasedTerms merges the index. Until then FTS5 only marks a row as deleted.
func (c *conn) dropErasedTerms() error {
	if !c.unindexed {
		return nil
	}
	return c.Exec(`INSERT INTO search (search) VALUES ('optimize')`)
}

func (c *conn) ClearIndex() error { return c.Exec(`INSERT INTO search (search) VALUES ('delete-all')`) }

func (c *conn) EachIndexed(visit func(int64) error) error {
	return c.Query(`SELECT rowid FROM search ORDER BY rowid`, nil, func(r *sqlstore.Row) error { return visit(r.Int64()) })
}

type matcher struct {
	*conn
	sqlstore.Filter
	ranges []sqlstore.Span // where the bodies in scope are
}

func (c *conn) Match(f sqlstore.Filter) (sqlstore.Matcher, error) {
	if f.Sessions == nil {
		return &matcher{c, f, []sqlstore.Span{f.Bodies}}, nil
	}
	m := &matcher{conn: c, Filter: f}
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

func (m *matcher) Candidates(attempt terms.Attempt, oneOf []terms.Clause, limit int) (list []rank.Candidate, err error) {
	match := expression(attempt.Clauses, attempt.Any)
	if len(oneOf) > 0 {
		match += " AND " + expression(oneOf, true)
	}
	// The two searches differ in how they find a body's latest event in scope.
	index, scope, order, bound := "events_by_body", "", "ORDER BY search.rowid DESC LIMIT ?10", []any{limit}
	if m.Sessions != nil {
		index, order, bound = "events_by_session", "", []any{m.Sessions, m.Entries}
		scope = "AND e.session IN LIST(?10) AND (?11 IS NULL OR e.entry IN LIST(?11))"
	}
	where, args := m.Where()
	sql := `SELECT search.rowid, latest.number, latest.time, latest.kind = 'call', latest.session, latest.call_id,
			(SELECT size FROM bodies WHERE number = search.rowid), phrase_counts(search)
		FROM search CROSS JOIN events latest ON latest.number = (
			SELECT e.number FROM events e INDEXED BY ` + index + ` CROSS JOIN sessions s
			WHERE e.body = search.rowid AND ` + where + ` AND (?6 = '' OR same_tool(e.tool, ?6)) ` + scope + `
			ORDER BY e.time DESC, e.number DESC LIMIT 1)
		WHERE search MATCH ?7 AND search.rowid BETWEEN ?8 AND ?9 ` + order
	for _, within := range m.ranges {
		err := m.conn.Query(sql, slices.Concat(args, []any{m.Tool, match, within.First, within.Last}, bound), func(r *sqlstore.Row) error {
			list = append(list, r.Candidate(attempt.Clauses))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (m *matcher) Sample(clause terms.Clause, limit int) (count int, oldest int64, err error) {
	err = m.conn.Query(`SELECT count(*), min(rowid) FROM
		(SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)`,
		[]any{expression([]terms.Clause{clause}, false), m.Bodies.First, m.Bodies.Last, limit}, func(r *sqlstore.Row) error {
			count, oldest = r.Int(), r.Int64()
			return nil
		})
	return count, oldest, err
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
