package rank

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// Lifts for holding the query as it was typed. Words alone score under 1.
	wholeNameLift = 1.75
	verbatimLift  = 1.0
	anyCaseLift   = 0.75

	// Words within so many bytes of terms, about two sentences, are near each other.
	nearBytes = 200
	nearLift  = 0.5
)

// textLift gives what a text adds to its score. words are those that the index
// found in it, so that a guess at a secret, which is not there, changes nothing.
func (r *Ranker) textLift(text string, words uint32) (lift float64) {
	if r.Complete(Match{Words: words}) {
		lift = literalLift(text, r.query.Literal)
	}
	if bits.OnesCount32(words) == 1 {
		return lift + nearLift*r.weights[bits.TrailingZeros32(words)]
	}
	return lift + nearLift*r.nearness(terms.NewList(terms.Index(text)), words)
}

// mostLift is an upper bound on textLift, for any text with those words.
func (r *Ranker) mostLift(words uint32) (lift float64) {
	if r.Complete(Match{Words: words}) {
		lift = wholeNameLift
	}
	weight := 0.0
	for i := range r.query.Words {
		if words&(1<<i) != 0 {
			weight += r.weights[i]
		}
	}
	return lift + nearLift*weight
}

// nearness gives the greatest weight of different words that stand near each other.
func (r *Ranker) nearness(text terms.List, words uint32) (best float64) {
	type place struct{ at, word int }
	var places []place
	for i, word := range r.query.Words {
		if words&(1<<i) == 0 {
			continue
		}
		for _, form := range word.Forms {
			for at := range text.Places(form, word.Prefix) {
				places = append(places, place{at, i})
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.at, b.at) })
	var latest [terms.MaxWords]int // no place is 0
	for _, p := range places {
		latest[p.word] = p.at
		weight := 0.0
		for word, at := range latest[:len(r.query.Words)] {
			if at > 0 && p.at-at <= nearBytes {
				weight += r.weights[word]
			}
		}
		best = max(best, weight)
	}
	return best
}

func literalLift(text, literal string) float64 {
	end := 0
	for {
		skipped, ok := terms.Verbatim(text[end:], literal)
		if !ok {
			break
		}
		start := end + skipped
		end = start + len(literal)
		if !nameGoesOn(text, start-1, -1) && !nameGoesOn(text, end, 1) {
			return wholeNameLift
		}
	}
	if end > 0 {
		return verbatimLift
	}
	if _, ok := terms.Verbatim(strings.ToLower(text), strings.ToLower(literal)); ok {
		return anyCaseLift
	}
	return 0
}

// nameGoesOn reports whether text[i] joins a match to more of a path or dotted
// name, in the direction of step.
func nameGoesOn(text string, i, step int) bool {
	for ; i >= 0 && i < len(text); i += step {
		if c := rune(text[i]); !strings.ContainsRune("./-", c) {
			return c == '_' || c < unicode.MaxASCII && unicode.In(c, unicode.Letter, unicode.Digit)
		}
	}
	return false
}
