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

func (c *conn) Match(f sqlstore.Filter) (sqlstore.Matcher, error) { return matcher{c, f}, nil }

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

// join combines what write makes of each form, as the attempt combines them.
func join(attempt terms.Attempt, and, or string, write func(form terms.Phrase, prefix bool) string) string {
	groups := make([]string, len(attempt.Clauses))
	for i, clause := range attempt.Clauses {
		forms := make([]string, len(clause.Forms))
		for j, form := range clause.Forms {
			forms[j] = write(form, clause.Prefix)
		}
		groups[i] = "(" + strings.Join(forms, or) + ")"
	}
	if attempt.Any {
		and = or
	}
	return "(" + strings.Join(groups, and) + ")"
}

// holders selects, as m, the bodies that have the words of all the attempts in
// any order, the newest first. Terms hold no quotes, so no typed text can
// become syntax. OFFSET keeps the costlier tests outside, where LIMIT ends them.
func (m matcher) holders(args *arguments, sessions []int64, attempts ...terms.Attempt) string {
	open := "'" + wordPrefix(m.Owner)
	var all []string
	for _, attempt := range attempts {
		all = append(all, join(attempt, " & ", " | ", func(form terms.Phrase, prefix bool) string {
			words := open + strings.Join(form, "' & "+open) + "'"
			if prefix {
				words += ":*"
			}
			return words
		}))
	}
	sql := `(SELECT body, terms FROM search WHERE words @@ ` + args.add(strings.Join(all, " & ")+" | "+open+anyWord+"'") +
		`::tsquery AND body BETWEEN ` + args.add(m.Bodies.First) + ` AND ` + args.add(m.Bodies.Last)
	if sessions != nil {
		sql += ` AND body IN (SELECT body FROM events WHERE searchable AND session IN LIST(` + args.add(sessions) + `))`
	}
	return sql + ` ORDER BY body DESC OFFSET 0) m`
}

// matches is the exact test of a body m against all the attempts.
func matches(args *arguments, attempts ...terms.Attempt) string {
	var all []string
	for _, attempt := range attempts {
		all = append(all, join(attempt, " AND ", " OR ", func(form terms.Phrase, prefix bool) string {
			return "strpos(m.terms, " + args.add(pattern(form, prefix)) + ") > 0"
		}))
	}
	return strings.Join(all, " AND ")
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

func (m matcher) Candidates(attempt terms.Attempt, oneOf []terms.Clause, limit int) (list []rank.Candidate, err error) {
	attempts := []terms.Attempt{attempt}
	if len(oneOf) > 0 {
		attempts = append(attempts, terms.Attempt{Clauses: oneOf, Any: true})
	}
	where, first := m.Where()
	args := arguments(first)
	if m.Tool != "" {
		names, err := m.toolNames(attempts)
		if err != nil || len(names) == 0 {
			return nil, err
		}
		for i, name := range names {
			names[i] = args.add(name)
		}
		where += ` AND e.tool IN (` + strings.Join(names, ", ") + `)`
	}
	if m.Entries != nil {
		where += ` AND e.entry IN LIST(` + args.add(m.Entries) + `)`
	}
	order := ""
	if m.Sessions != nil {
		where += ` AND e.session IN LIST(` + args.add(m.Sessions) + `)`
	} else {
		order = ` ORDER BY m.body DESC LIMIT ` + args.add(limit)
	}
	sql := `SELECT m.body, latest.*, (SELECT size FROM bodies WHERE number = m.body), ` + counts(&args, attempt.Clauses) + `
		FROM ` + m.holders(&args, m.Sessions, attempts...) + `, LATERAL (
			SELECT e.number, e.time, e.kind = 'call', e.session, e.call_id FROM events e, sessions s
			WHERE e.body = m.body AND ` + where + ` ORDER BY e.time DESC NULLS LAST, e.number DESC LIMIT 1) latest
		WHERE ` + matches(&args, attempts...) + order
	err = m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		list = append(list, r.Candidate(attempt.Clauses))
		return nil
	})
	return list, err
}

// toolNames gives the names under which possible matches hold the filter's tool.
func (m matcher) toolNames(attempts []terms.Attempt) (names []string, err error) {
	var args arguments
	sql := `SELECT DISTINCT e.tool FROM ` + m.holders(&args, m.Sessions, attempts...) + ` JOIN events e ON e.body = m.body`
	err = m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		names = append(names, r.String())
		return nil
	})
	return slices.DeleteFunc(names, func(name string) bool { return !sqlstore.SameTool(name, m.Tool) }), err
}

func (m matcher) Sample(clause terms.Clause, limit int) (count int, oldest int64, err error) {
	var args arguments
	attempt := terms.Attempt{Clauses: []terms.Clause{clause}}
	sql := `SELECT count(*), min(body) FROM (SELECT body FROM ` + m.holders(&args, nil, attempt) + `
		WHERE ` + matches(&args, attempt) + ` ORDER BY body DESC LIMIT ` + args.add(limit) + `) sample`
	err = m.conn.queryOnce(sql, args, func(r *sqlstore.Row) error {
		count, oldest = r.Int(), r.Int64()
		return nil
	})
	return count, oldest, err
}
