package terms

import (
	"slices"
	"strings"
	"unicode"
)

// A query's text past these limits is ignored, which bounds a search's work.
const (
	maxClauses     = 32
	maxPhraseTerms = 64
)

const minPrefixBytes = 4

// Phrase is terms that must follow one another.
type Phrase []string

// Clause is one typed word or quoted phrase. Any of its forms satisfies it.
type Clause struct {
	Forms  []Phrase
	Prefix bool // the last term of a form need only start a term of the text
}

// Query is typed text, understood.
type Query struct {
	Clauses []Clause // none if the text has no letter or digit
	Quoted  bool     // some clause was in quotes
	Literal string   // the text as a verbatim match would hold it
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`)

// Parse reads any text as a query. Paired double quotes make a phrase, and
// nothing else is syntax.
func Parse(text string) Query {
	q := Query{Literal: strings.TrimSpace(text)}
	pieces := strings.Split(straightQuotes.Replace(q.Literal), `"`)
	if len(pieces) == 3 && pieces[0] == "" && pieces[2] == "" {
		q.Literal = pieces[1]
	}
	for i, piece := range pieces {
		if i%2 == 1 && i < len(pieces)-1 {
			q.Quoted = q.add(piece) || q.Quoted
			continue
		}
		for word := range strings.FieldsSeq(piece) {
			q.add(word)
		}
	}
	return q
}

// add reports whether text made a clause.
func (q *Query) add(text string) bool {
	if len(q.Clauses) == maxClauses {
		return false
	}
	var words, parts Phrase
	extend := func(p *Phrase, from, to int) {
		if len(*p) < maxPhraseTerms {
			*p = append(*p, string(appendTerm(nil, text[from:to])))
		}
	}
	eachWord(text, func(from, to int) { extend(&words, from, to) })
	eachPart(text, func(from, to int) { extend(&parts, from, to) })
	if len(words) == 0 {
		return false
	}
	forms := slices.CompactFunc([]Phrase{words, parts}, slices.Equal)
	if !slices.ContainsFunc(q.Clauses, func(c Clause) bool { return slices.EqualFunc(c.Forms, forms, slices.Equal) }) {
		q.Clauses = append(q.Clauses, Clause{Forms: forms})
	}
	return true
}

// Attempt is one way to match a query.
type Attempt struct {
	Clauses []Clause
	Any     bool // one clause is enough
}

// Attempts lists the ways to match, strictest first: every clause; then with
// words that may be cut short as prefixes; then any clause. A search stops at
// the first that finds something. Quotes ask for the strictest alone, except
// around a lone hash.
func (q Query) Attempts() []Attempt {
	if len(q.Clauses) == 0 {
		return nil
	}
	attempts := []Attempt{{Clauses: q.Clauses}}
	prefixed := slices.Clone(q.Clauses)
	for i, c := range prefixed {
		words := c.Forms[0]
		last := words[len(words)-1]
		hash := strings.ContainsFunc(last, unicode.IsDigit) || strings.Trim(last, "abcdef") == ""
		open := hash || len(prefixed) == 1
		if q.Quoted {
			open = hash && len(words) == 1
		}
		if open && len(last) >= minPrefixBytes {
			prefixed[i] = Clause{Forms: c.Forms[:1], Prefix: true}
		}
	}
	if slices.ContainsFunc(prefixed, func(c Clause) bool { return c.Prefix }) {
		attempts = append(attempts, Attempt{Clauses: prefixed})
	}
	if len(q.Clauses) > 1 && !q.Quoted {
		attempts = append(attempts, Attempt{Clauses: q.Clauses, Any: true})
	}
	return attempts
}
