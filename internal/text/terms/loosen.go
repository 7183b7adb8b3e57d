package terms

import (
	"slices"
	"strings"
	"unicode"
)

// This file has what a search tries for a word that matches nothing.

const (
	minPrefixBytes = 4
	// One letter away from a shorter word there is nearly always another word.
	minTypoBytes, maxTypoBytes = 5, 24
)

// Correction is a word that matched nothing, and the one that took its place.
type Correction struct {
	Typed string `json:"typed"`
	Used  string `json:"used"`
}

// Prefixed gives the clause as the start of a longer word, if it may have been
// cut short: it is a hash, or all of a query.
func (c Clause) Prefixed(alone bool) (_ Clause, ok bool) {
	plain := forms(c.Text, appendPlain)[0]
	last := plain[len(plain)-1]
	hash := strings.ContainsFunc(last, unicode.IsDigit) || strings.Trim(last, "abcdef") == ""
	ok = hash || alone
	if c.Quoted {
		ok = hash && len(plain) == 1
	}
	c.Forms, c.Prefix = []Phrase{append(slices.Clone(c.Forms[0][:len(plain)-1]), last)}, true
	return c, ok && len(last) >= minPrefixBytes
}

// Divided gives the words of a sentence that is written without spaces, or nil
// if the clause is none. Each pair of neighbouring characters stands for a word.
func (c Clause) Divided() (words []string) {
	const leastCharacters = 4
	characters, previous := 0, word{}
	for w := nextWord(c.Text, 0); w.from < w.to && len(words) < MaxWords; w = nextWord(c.Text, w.to) {
		if first, _ := classAt(c.Text, w.from); first != single {
			words = append(words, c.Text[w.from:w.to])
			continue
		}
		if characters > 0 && previous.to == w.from {
			words = append(words, c.Text[previous.from:w.to])
		}
		characters, previous = characters+1, w
	}
	if c.Quoted || characters < leastCharacters {
		return nil
	}
	return words
}

// Respellings gives the words that are one slip away from the clause, one for
// each stem and the likelier slips first: two letters swapped, or one missing,
// extra or wrong. Only a plain word has any.
func (c Clause) Respellings() (list []Clause) {
	w := string(appendPlain(nil, c.Text))
	if c.Quoted || len(c.Forms[0]) != 1 || len(w) < minTypoBytes || len(w) > maxTypoBytes || !onlyLetters([]byte(w)) {
		return nil
	}
	seen := map[string]bool{c.Forms[0][0]: true}
	add := func(word string) {
		if stem := string(appendStem(nil, word)); !seen[stem] {
			seen[stem], list = true, append(list, Clause{Text: word, Forms: []Phrase{{stem}}})
		}
	}
	for i := range len(w) - 1 {
		add(w[:i] + w[i+1:i+2] + w[i:i+1] + w[i+2:])
	}
	for _, replaced := range []int{0, 1} {
		for i := 0; i+replaced <= len(w); i++ {
			add(w[:i] + w[i+replaced:])
			for letter := 'a'; letter <= 'z'; letter++ {
				add(w[:i] + string(letter) + w[i+replaced:])
			}
		}
	}
	return list
}

// Replace puts other words in place of one of the query's.
func (q *Query) Replace(old Clause, words ...string) {
	var pieces []piece
	for _, p := range q.pieces {
		if p.quoted || p.meaning() != old.Text {
			pieces = append(pieces, p)
			continue
		}
		for _, word := range words {
			pieces = append(pieces, piece{text: word})
		}
	}
	q.pieces = pieces[:min(len(pieces), maxPieces)]
	q.build()
}

// Correct is Replace for a misspelt word.
func (q *Query) Correct(typed Clause, used string) {
	q.Replace(typed, used)
	q.Literal = strings.ReplaceAll(q.Literal, typed.Text, used)
	q.Corrected = append(q.Corrected, Correction{typed.Text, used})
}
