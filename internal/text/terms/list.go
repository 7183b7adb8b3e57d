package terms

import (
	"iter"
	"slices"
	"strings"
)

// List is the terms of one text, each between spaces. It matches clauses as a
// database's index does.
type List string

// NewList takes what Index gave.
func NewList(terms []byte) List { return List(" " + string(terms)) }

// Len counts the terms.
func (l List) Len() int { return strings.Count(string(l), " ") - 1 }

// Places yields the byte offset of each match of a form. Matches may overlap.
func (l List) Places(form Phrase, prefix bool) iter.Seq[int] {
	pattern := " " + strings.Join(form, " ")
	if !prefix {
		pattern += " "
	}
	return func(yield func(int) bool) {
		// Spaces are too common for a search to start with one.
		for at := 1; ; at++ {
			i := strings.Index(string(l[at:]), pattern[1:])
			if i < 0 {
				return
			}
			at += i
			if l[at-1] == ' ' && !yield(at) {
				return
			}
		}
	}
}

// Holds reports whether the clause matches.
func (l List) Holds(c Clause) bool {
	return slices.ContainsFunc(c.Forms, func(form Phrase) bool {
		for range l.Places(form, c.Prefix) {
			return true
		}
		return false
	})
}
