package sqlite

import (
	"cmp"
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

// each visits, in order, the bodies in scope that FTS5 finds. The statement calls
// back through visit_match and gives no rows, since a row costs more than its match.
func (m *matcher) each(c sqlstore.Condition, visit func(body int64, match fts5.Context) error) error {
	defer func() { m.onMatch = nil }()
	for _, within := range m.ranges {
		var failed error
		m.onMatch = func(match fts5.Context) error {
			// SQLite does not promise to test the range first.
			if body := match.RowID(); within.First <= body && body <= within.Last && m.Has(body) {
				failed = visit(body, match)
			}
			return failed
		}
		err := m.Exec(`SELECT 1 FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? AND visit_match(search) ORDER BY rowid`,
			expression(c), within.First, within.Last)
		if err != nil {
			return cmp.Or(failed, err)
		}
	}
	return nil
}

// visitMatch is an SQL function, which gives null.
func (c *conn) visitMatch(match fts5.Context, result sqlite3.Context, _ ...sqlite3.Value) {
	if err := c.onMatch(match); err != nil {
		result.ResultError(err)
	}
}

func (m *matcher) Scan(c sqlstore.Condition, visit func(body int64, leastLength int, counts []byte)) error {
	for _, b := range m.staged {
		if c.MetBy(b.List) {
			visit(b.number, b.Len(), b.counts(c.Clauses))
		}
	}
	counter := newCounter(c.Clauses)
	return m.each(c, func(body int64, match fts5.Context) error {
		err := counter.count(match)
		if err == nil {
			visit(body, counter.leastLength, counter.counts)
		}
		return err
	})
}

func (m *matcher) Lengths(bodies []int64, visit func(body int64, length int)) error {
	for _, b := range m.staged {
		if slices.Contains(bodies, b.number) {
			visit(b.number, b.Len())
		}
	}
	// FTS5 keeps each row's number of terms in a small table of its own.
	return m.conn.Query(`SELECT id, sz FROM search_docsize WHERE id IN LIST(?)`, []any{bodies}, func(r *sqlstore.Row) error {
		body, length := r.Int64(), 0
		for _, group := range r.Bytes() { // seven bits each, the highest first
			length = length<<7 | int(group&0x7f)
		}
		visit(body, length)
		return nil
	})
}

var errEnough = errors.New("the sample is complete")

func (m *matcher) Sample(clause terms.Clause, limit int) (count int, last int64, err error) {
	var bodies []int64
	err = m.each(sqlstore.Only(clause), func(body int64, _ fts5.Context) error {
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

// Known sorts the words, and asks the index for its first term at or after a word.
// The words before that term are all unknown, so most need no query of their own.
func (m *matcher) Known(words []string) (known []string, err error) {
	have := map[string]bool{}
	for _, b := range m.staged {
		for term := range strings.FieldsSeq(string(b.List)) {
			have[term] = true
		}
	}
	// The table is only a view of the index, and goes with the transaction.
	if err := m.db.Exec(`CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, search, instance)`); err != nil {
		return nil, err
	}
	next := ""
	for _, word := range slices.Sorted(slices.Values(words)) {
		if word > next {
			err := m.conn.Query(`SELECT term FROM vocabulary WHERE term >= ? LIMIT 1`, []any{word}, func(r *sqlstore.Row) error {
				next = r.String()
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		if word == next || have[word] {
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

// expression writes a condition in FTS5's query language. Terms hold no quotes, so
// no typed text can become syntax.
func expression(c sqlstore.Condition) string {
	return c.Expression(" AND ", " OR ", func(form terms.Phrase, prefix bool) string {
		phrase := `"` + strings.Join(form, " ") + `"`
		if prefix {
			phrase += "*"
		}
		return phrase
	})
}

// A counter counts the forms of the clauses with which an expression starts. FTS5's
// own bm25 would read every match of every owner.
type counter struct {
	counts      []byte
	leastLength int // the body's terms reach the furthest place that was counted

	form    int
	onPlace func(column, place int) bool // made once, since a loop's body would be allocated for each match
}

func newCounter(clauses []terms.Clause) *counter {
	c := &counter{}
	for _, clause := range clauses {
		c.counts = append(c.counts, make([]byte, len(clause.Forms))...)
	}
	c.onPlace = func(_, place int) bool {
		c.leastLength = max(c.leastLength, place+1)
		c.counts[c.form]++
		return c.counts[c.form] < sqlstore.MaxCount
	}
	return c
}

// count must not call match.ColumnSize or the like: go-sqlite3 v0.38 misaligns
// SQLite's stack for them, which corrupts memory.
func (c *counter) count(match fts5.Context) error {
	clear(c.counts)
	c.leastLength = 0
	for c.form = range c.counts {
		places, err := match.PhraseIter(c.form)
		if err != nil {
			return err
		}
		places(c.onPlace)
	}
	return nil
}

// sameTool is an SQL function.
func sameTool(result sqlite3.Context, args ...sqlite3.Value) {
	result.ResultBool(sqlstore.SameTool(args[0].Text(), args[1].Text()))
}
