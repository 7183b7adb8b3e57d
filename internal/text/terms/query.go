package terms

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// A query's text past these limits is ignored, which bounds a search's work.
const (
	// MaxWords is the most clauses in a query's Words.
	MaxWords       = 32
	maxPieces      = 8 * MaxWords
	maxPhraseTerms = 64
)

// Phrase is terms that must follow one another.
type Phrase []string

// Clause is some typed text. Any of its forms satisfies it.
type Clause struct {
	Text   string
	Forms  []Phrase
	Prefix bool // the last term of a form need only start a term of the text
	Quoted bool // a match must have it, and with the same endings
}

// Run is typed words that follow one another, as a phrase.
type Run struct {
	Clause
	Words []int // those of the query that it covers
	Whole bool  // it is all that was typed
}

// Query is typed text, understood.
type Query struct {
	// Words has each word, name and quoted phrase once. Stop words are among them
	// only if there is nothing else.
	Words     []Clause
	Runs      []Run
	Literal   string // the text as a verbatim match would hold it
	Corrected []Correction

	pieces []piece
}

// A piece is a quoted phrase, or else what stands between spaces.
type piece struct {
	text   string
	quoted bool
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`)

// Parse reads any text as a query. Paired double quotes make a phrase, and
// nothing else is syntax.
func Parse(text string) Query {
	q := Query{Literal: strings.TrimSpace(text)}
	parts := strings.Split(straightQuotes.Replace(q.Literal), `"`)
	if len(parts) == 3 && parts[0] == "" && parts[2] == "" {
		q.Literal = parts[1]
	}
	add := func(text string, quoted bool) {
		if w := nextWord(text, 0); w.from < w.to && len(q.pieces) < maxPieces {
			q.pieces = append(q.pieces, piece{text, quoted})
		}
	}
	for i, part := range parts {
		if i%2 == 1 && i < len(parts)-1 {
			add(part, true)
			continue
		}
		for word := range strings.FieldsSeq(part) {
			add(word, false)
		}
	}
	q.build()
	return q
}

// build makes the clauses from the pieces.
func (q *Query) build() {
	q.Words, q.Runs = nil, nil
	onlyStops := !slices.ContainsFunc(q.pieces, func(p piece) bool { return p.meaning() != "" })
	var typed []string
	previous := -1
	for _, p := range q.pieces {
		typed = append(typed, p.text)
		text := p.meaning()
		if onlyStops {
			text = p.text
		}
		at := q.addWord(text, p.quoted)
		if at >= 0 && previous >= 0 && len(q.pieces) > 2 && len(q.Runs) < MaxWords {
			q.Runs = append(q.Runs, Run{Clause: newClause(strings.Join(typed[len(typed)-2:], " ")), Words: []int{previous, at}})
		}
		previous = at
	}
	if len(typed) > 1 {
		whole := Run{Clause: newClause(strings.Join(typed, " ")), Whole: true}
		for i := range q.Words {
			whole.Words = append(whole.Words, i)
		}
		q.Runs = append(q.Runs, whole)
	}
}

// addWord gives the place of text in Words, or -1 if it has none.
func (q *Query) addWord(text string, quoted bool) int {
	if text == "" {
		return -1
	}
	c := newClause(text)
	c.Quoted = quoted
	at := slices.IndexFunc(q.Words, func(other Clause) bool {
		return other.Quoted == quoted && slices.EqualFunc(other.Forms, c.Forms, slices.Equal)
	})
	if at < 0 && len(q.Words) < MaxWords {
		at, q.Words = len(q.Words), append(q.Words, c)
	}
	return at
}

var contraction = textutil.Pattern(`(?i)^(\pL+)['’](s|t|d|m|re|ve|ll)$`)

// meaning gives a piece less the punctuation of its sentence, or "" for a stop word.
func (p piece) meaning() string {
	if p.quoted {
		return p.text
	}
	text := strings.TrimRight(strings.TrimLeft(p.text, "("), ".,;:?!)")
	if strings.ContainsAny(text, "'’") {
		if m := contraction().FindStringSubmatch(text); m != nil && strings.EqualFold(m[2], "t") {
			return ""
		} else if m != nil {
			text = m[1]
		}
	}
	if Stop(strings.ToLower(text)) {
		return ""
	}
	return text
}

func newClause(text string) Clause { return Clause{Text: text, Forms: forms(text, appendStem)} }

// forms gives the words of text, and its parts too if it has camelCase.
func forms(text string, f fold) []Phrase {
	var words, parts Phrase
	extend := func(p *Phrase, from, to int) {
		if len(*p) < maxPhraseTerms {
			*p = append(*p, string(f(nil, text[from:to])))
		}
	}
	eachWord(text, func(from, to int) { extend(&words, from, to) })
	eachPart(text, func(from, to int) { extend(&parts, from, to) })
	return slices.CompactFunc([]Phrase{words, parts}, slices.Equal)
}

// AlsoUnstemmed gives a clause that matches in an index of version 1 too.
func (c Clause) AlsoUnstemmed() Clause {
	c.Forms = slices.Clone(c.Forms)
	for _, form := range forms(c.Text, appendLower) {
		if !slices.ContainsFunc(c.Forms, func(have Phrase) bool { return slices.Equal(have, form) }) {
			c.Forms = append(c.Forms, form)
		}
	}
	return c
}

// HoldsQuoted reports whether text has each quoted phrase with its endings, of
// which the index knows nothing.
func (q Query) HoldsQuoted(text string) bool {
	plain := NewList(index(text, nil))
	return !slices.ContainsFunc(q.Words, func(c Clause) bool {
		return c.Quoted && !plain.Holds(Clause{Forms: forms(c.Text, appendPlain), Prefix: c.Prefix})
	})
}
