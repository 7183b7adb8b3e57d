package sqlite

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/text/terms"
)

// A stagedBody is one that FTS5 has yet to see. It is matched as FTS5 would.
type stagedBody struct {
	number int64
	terms  string // each between spaces
}

func (c *conn) stagedIn(bodies sqlstore.Span) (list []stagedBody, err error) {
	err = c.Query(`SELECT body, terms FROM staged WHERE body BETWEEN ? AND ?`, []any{bodies.First, bodies.Last}, func(r *sqlstore.Row) error {
		list = append(list, stagedBody{r.Int64(), " " + string(r.Bytes())})
		return nil
	})
	return list, err
}

// count is how often form occurs, up to sqlstore.MaxCount.
func (b stagedBody) count(form terms.Phrase, prefix bool) (n byte) {
	pattern := " " + strings.Join(form, " ")
	if !prefix {
		pattern += " "
	}
	for rest := b.terms; n < sqlstore.MaxCount; n++ {
		i := strings.Index(rest, pattern)
		if i < 0 {
			break
		}
		rest = rest[i+1:] // repeats may overlap
	}
	return n
}

func (b stagedBody) holds(clause terms.Clause) bool {
	return slices.ContainsFunc(clause.Forms, func(form terms.Phrase) bool { return b.count(form, clause.Prefix) > 0 })
}

func (b stagedBody) matches(attempt terms.Attempt) bool {
	if attempt.Any {
		return slices.ContainsFunc(attempt.Clauses, b.holds)
	}
	return !slices.ContainsFunc(attempt.Clauses, func(c terms.Clause) bool { return !b.holds(c) })
}

// counts gives what phraseCounts would.
func (b stagedBody) counts(clauses []terms.Clause) (blob []byte) {
	for _, clause := range clauses {
		for _, form := range clause.Forms {
			blob = append(blob, b.count(form, clause.Prefix))
		}
	}
	return blob
}
