package postgres

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// A tsvector holds 1 MB. A body with more different words than this has only
	// the word anyWord, which no text gives and every search asks for.
	maxWordsBytes = 900 << 10
	anyWord       = "*"

	indexedBatch = 10_000
)

// wordPrefix keeps owners apart in the index.
func wordPrefix(owner int64) string { return strconv.FormatInt(owner, 36) + ":" }

// Index stores each term between spaces of its own, so that the repeats of a
// term don't overlap when they are counted.
func (c *conn) Index(body int64, terms []byte) error {
	prefix := wordPrefix(body >> sqlstore.OwnerShift)
	var words []byte
	seen := map[string]bool{}
	for term := range bytes.SplitSeq(terms, []byte(" ")) {
		if len(term) == 0 || seen[string(term)] {
			continue
		}
		seen[string(term)] = true
		words = append(append(append(words, ' '), prefix...), term...)
		if len(words) > maxWordsBytes {
			words = []byte(prefix + anyWord)
			break
		}
	}
	return c.Exec(`INSERT INTO search VALUES (?, array_to_tsvector(string_to_array(?, ' ')), ' ' || replace(?, ' ', '  '))`,
		body, bytes.TrimPrefix(words, []byte(" ")), terms)
}

func (c *conn) Unindex(body int64) error { return c.Exec(`DELETE FROM search WHERE body = ?`, body) }

func (c *conn) Retire(bodies []int64) error {
	return c.Exec(`DELETE FROM search WHERE body IN LIST(?)`, bodies)
}

// ClearIndex deletes the rows, since TRUNCATE would stop readers until the commit.
func (c *conn) ClearIndex() error { return c.Exec(`DELETE FROM search`) }

func (c *conn) EachIndexed(visit func(int64) error) error {
	for after, more := int64(0), true; more; {
		more = false
		err := c.Query(`SELECT body FROM search WHERE body > ? ORDER BY body LIMIT ?`, []any{after, indexedBatch}, func(r *sqlstore.Row) error {
			after, more = r.Int64(), true
			return visit(after)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type matcher struct {
	conn *conn
	sqlstore.Filter
}

func (c *conn) Match(f sqlstore.Filter) (sqlstore.Matcher, error) { return &matcher{c, f}, nil }

// arguments gathers those of one statement.
type arguments []any

// add gives the new argument's placeholder.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "?" + strconv.Itoa(len(*a))
}

// pattern is what the stored terms hold where a form matches.
func pattern(form terms.Phrase, prefix bool) string {
	if prefix {
		return " " + strings.Join(form, "  ")
	}
	return " " + strings.Join(form, "  ") + " "
}

// matching selects, as m, the bodies in scope that meet c, in order. The index
// finds those that have the words in any order, and OFFSET keeps the exact test
// outside, where a LIMIT ends it. Terms hold no quotes, so no typed text can
// become syntax.
func (m *matcher) matching(args *arguments, c sqlstore.Condition) string {
	open := "'" + wordPrefix(m.Owner)
	query := c.Expression(" & ", " | ", func(form terms.Phrase, prefix bool) string {
		words := open + strings.Join(form, "' & "+open) + "'"
		if prefix {
			words += ":*"
		}
		return words
	})
	sql := `(SELECT body, terms FROM search WHERE words @@ ` + args.add(query+" | "+open+anyWord+"'") +
		`::tsquery AND body BETWEEN ` + args.add(m.Bodies.First) + ` AND ` + args.add(m.Bodies.Last)
	if m.Sessions != nil {
		sql += ` AND body IN (SELECT body FROM events WHERE searchable AND session IN LIST(` + args.add(m.Sessions) + `))`
	}
	return sql + ` ORDER BY body OFFSET 0) m WHERE ` + c.Expression(" AND ", " OR ", func(form terms.Phrase, prefix bool) string {
		return "strpos(m.terms, " + args.add(pattern(form, prefix)) + ") > 0"
	})
}

// counts gives one byte for how often each form occurs in a body m.
func counts(args *arguments, clauses []terms.Clause) string {
	var all []string
	for _, clause := range clauses {
		for _, form := range clause.Forms {
			p := pattern(form, clause.Prefix)
			all = append(all, fmt.Sprintf(`set_byte('0', 0, least(%d, (octet_length(m.terms) - octet_length(replace(m.terms, %s, ''))) / %d))`,
				sqlstore.MaxCount, args.add(p), len(p)))
		}
	}
	return strings.Join(all, " || ")
}

// termCount gives the number of a body m's terms.
const termCount = `(octet_length(m.terms) - octet_length(replace(m.terms, ' ', ''))) / 2`

func (m *matcher) Scan(c sqlstore.Condition, visit func(body int64, leastLength int, counts []byte)) error {
	var args arguments
	sql := `SELECT m.body, ` + termCount + `, ` + counts(&args, c.Clauses) +
		` FROM ` + m.matching(&args, c)
	return m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		visit(r.Int64(), r.Int(), r.Bytes())
		return nil
	})
}

func (m *matcher) Lengths(bodies []int64, visit func(body int64, length int)) error {
	return m.conn.queryOnce(`SELECT m.body, `+termCount+` FROM search m WHERE m.body IN LIST(?)`, []any{bodies}, func(r *sqlstore.Row) error {
		visit(r.Int64(), r.Int())
		return nil
	})
}

func (m *matcher) Sample(clause terms.Clause, limit int) (count int, last int64, err error) {
	var args arguments
	sql := `SELECT count(*), max(body) FROM (SELECT body FROM ` + m.matching(&args, sqlstore.Only(clause)) +
		` ORDER BY body LIMIT ` + args.add(limit) + `) sample`
	err = m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		count, last = r.Int(), r.Int64()
		return nil
	})
	return count, last, err
}

func (m *matcher) Known(words []string) (known []string, err error) {
	prefix := wordPrefix(m.Owner)
	err = m.conn.queryOnce(`WITH large AS MATERIALIZED (SELECT terms FROM search WHERE words @@ ?4::tsquery)
		SELECT word FROM unnest(string_to_array(?2, ' ')) word
		WHERE ?3 || word IN (SELECT unnest(tsvector_to_array(words)) FROM search WHERE words @@ ?1::tsquery)
			OR EXISTS (SELECT 1 FROM large WHERE strpos(terms, ' ' || word || ' ') > 0)`,
		[]any{"'" + prefix + strings.Join(words, "' | '"+prefix) + "'", strings.Join(words, " "), prefix, "'" + prefix + anyWord + "'"},
		func(r *sqlstore.Row) error {
			known = append(known, r.String())
			return nil
		})
	return known, err
}

func (m *matcher) Latest(bodies []int64, visit func(rank.Candidate)) error {
	where, first := m.Where()
	args := arguments(first)
	if m.Tool != "" {
		names, err := m.toolNames(bodies)
		if err != nil || len(names) == 0 {
			return err
		}
		for i, name := range names {
			names[i] = args.add(name)
		}
		where += ` AND e.tool IN (` + strings.Join(names, ", ") + `)`
	}
	if m.Entries != nil {
		where += ` AND e.entry IN LIST(` + args.add(m.Entries) + `)`
	}
	if m.Sessions != nil {
		where += ` AND e.session IN LIST(` + args.add(m.Sessions) + `)`
	}
	sql := `SELECT latest.* FROM unnest(` + args.add(bodies) + `::bigint[]) b (body), LATERAL (
		SELECT ` + sqlstore.CandidateColumns + ` FROM events e, sessions s
		WHERE e.body = b.body AND ` + where + ` ORDER BY e.time DESC NULLS LAST, e.number DESC LIMIT 1) latest`
	return m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		visit(r.Candidate())
		return nil
	})
}

// toolNames gives the names under which the bodies' events hold the filter's tool.
func (m *matcher) toolNames(bodies []int64) (names []string, err error) {
	err = m.conn.queryOnce(`SELECT DISTINCT tool FROM events WHERE body IN LIST(?)`, []any{bodies}, func(r *sqlstore.Row) error {
		names = append(names, r.String())
		return nil
	})
	return slices.DeleteFunc(names, func(name string) bool { return !sqlstore.SameTool(name, m.Tool) }), err
}
