package sqlstore

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/terms"
)

// Condition is what a body must have to be found in the search index.
type Condition struct {
	Clauses []terms.Clause // one of these
	Needs   []Need         // and one of these, if there are any
}

// Need is one clause of each group.
type Need [][]terms.Clause

// Only gives the condition of having one clause.
func Only(clause terms.Clause) Condition { return Condition{Clauses: []terms.Clause{clause}} }

// MetBy reports whether a body with those terms would be found.
func (c Condition) MetBy(body terms.List) bool {
	lacks := func(group []terms.Clause) bool { return !slices.ContainsFunc(group, body.Holds) }
	meets := func(need Need) bool { return !slices.ContainsFunc(need, lacks) }
	return !lacks(c.Clauses) && (len(c.Needs) == 0 || slices.ContainsFunc(c.Needs, meets))
}

// Expression combines what write makes of each form, with a database's operators.
// The forms of Clauses come first, in order.
func (c Condition) Expression(and, or string, write func(form terms.Phrase, prefix bool) string) string {
	oneOf := func(group []terms.Clause) string {
		return join(group, or, func(clause terms.Clause) string {
			return join(clause.Forms, or, func(form terms.Phrase) string { return write(form, clause.Prefix) })
		})
	}
	if len(c.Needs) == 0 {
		return oneOf(c.Clauses)
	}
	return "(" + oneOf(c.Clauses) + and + join(c.Needs, or, func(need Need) string { return join(need, and, oneOf) }) + ")"
}

func join[T any](items []T, operator string, write func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = write(item)
	}
	return "(" + strings.Join(parts, operator) + ")"
}
