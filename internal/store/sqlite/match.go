package sqlite

import (
	"errors"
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
	maxRanges = 8
	// A shorter gap is quicker to scan than to skip.
	minGap = 1024
	// With more sessions than this, it is quicker to go through a body's events
	// than to look for it in each session.
	fewSessions = 8
)

type matcher struct {
	*conn
	sqlstore.Filter
	ranges []sqlstore.Span // where the bodies in scope are
	staged []stagedBody
}

func (c *conn) Match(f sqlstore.Filter) (sqlstore.Matcher, error) {
	staged, err := c.stagedIn(f)
	m := &matcher{conn: c, Filter: f, staged: staged}
	if f.Sessions == nil {
		m.ranges = []sqlstore.Span{f.Bodies}
	}
	gap := max(minGap, (f.Bodies.Last-f.Bodies.First)/maxRanges)
	for _, body := range f.InScope {
		if n := len(m.ranges); n > 0 && body-m.ranges[n-1].Last <= gap {
			m.ranges[n-1].Last = body
		} else {
			m.ranges = append(m.ranges, sqlstore.Span{First: body, Last: body})
		}
	}
	return m, err
}

// each visits, in order, the bodies in scope that FTS5 finds. columns follow the body's number.
func (m *matcher) each(need sqlstore.Need, columns string, visit func(body int64, r *sqlstore.Row) error) error {
	match := expression(need)
	for _, within := range m.ranges {
		err := m.conn.Query(`SELECT rowid`+columns+` FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid`,
			[]any{match, within.First, within.Last}, func(r *sqlstore.Row) error {
				if body := r.Int64(); m.Has(body) {
					return visit(body, r)
				}
				return nil
			})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) Scan(clauses []terms.Clause, need sqlstore.Need, visit func(body int64, length int, counts []byte)) error {
	need = append(sqlstore.Need{clauses}, need...)
	for _, b := range m.staged {
		if b.meets(need) {
			visit(b.number, b.Len(), b.counts(clauses))
		}
	}
	// FTS5 keeps each row's number of terms in a small table of its own.
	return m.each(need, `, (SELECT sz FROM search_docsize WHERE id = search.rowid), phrase_counts(search)`, func(body int64, r *sqlstore.Row) error {
		length := 0
		for _, group := range r.Bytes() { // seven bits each, the highest first
			length = length<<7 | int(group&0x7f)
		}
		visit(body, length, r.Bytes())
		return nil
	})
}

var errEnough = errors.New("the sample is complete")

func (m *matcher) Sample(clause terms.Clause, limit int) (count int, last int64, err error) {
	var bodies []int64
	err = m.each(sqlstore.Need{{clause}}, "", func(body int64, _ *sqlstore.Row) error {
		bodies = append(bodies, body)
		if len(bodies) == limit {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return 0, 0, err
	}
	for _, b := range m.staged {
		if b.Holds(clause) {
			bodies = append(bodies, b.number)
		}
	}
	if len(bodies) == 0 {
		return 0, 0, nil
	}
	slices.Sort(bodies)
	count = min(len(bodies), limit)
	return count, bodies[count-1], nil
}

func (m *matcher) Known(words []string) (known []string, err error) {
	staged := map[string]bool{}
	for _, b := range m.staged {
		for term := range strings.FieldsSeq(string(b.List)) {
			staged[term] = true
		}
	}
	for _, word := range words {
		found, err := sqlstore.Number(m.conn, `SELECT 1 FROM search WHERE search MATCH ? LIMIT 1`, `"`+word+`"`)
		if err != nil {
			return nil, err
		}
		if found > 0 || staged[word] {
			known = append(known, word)
		}
	}
	return known, nil
}

func (m *matcher) Latest(bodies []int64, visit func(rank.Candidate)) error {
	index, scope := "events_by_body", ""
	if m.Sessions != nil {
		index, scope = "events_by_session", "AND e.session IN LIST(?7) AND (?8 IS NULL OR e.entry IN LIST(?8))"
	}
	if len(m.Sessions) > fewSessions {
		index, scope = "events_by_body", "AND e.session + 0 IN LIST(?7)"
	}
	where, args := m.Where()
	return m.conn.Query(`SELECT `+sqlstore.CandidateColumns+` FROM json_each(?9) b CROSS JOIN events e ON e.number = (
			SELECT e.number FROM events e INDEXED BY `+index+` CROSS JOIN sessions s
			WHERE e.body = b.value AND `+where+` AND (?6 = '' OR same_tool(e.tool, ?6)) `+scope+`
			ORDER BY e.time DESC, e.number DESC LIMIT 1)`, append(args, m.Tool, m.Sessions, m.Entries, bodies), func(r *sqlstore.Row) error {
		visit(r.Candidate())
		return nil
	})
}

// expression writes a need in FTS5's query language. Terms hold no quotes, so
// no typed text can become syntax.
func expression(need sqlstore.Need) string {
	groups := make([]string, len(need))
	for i, group := range need {
		var forms []string
		for _, clause := range group {
			for _, form := range clause.Forms {
				phrase := `"` + strings.Join(form, " ") + `"`
				if clause.Prefix {
					phrase += "*"
				}
				forms = append(forms, phrase)
			}
		}
		groups[i] = "(" + strings.Join(forms, " OR ") + ")"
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
