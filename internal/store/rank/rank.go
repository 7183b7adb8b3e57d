// Package rank orders a search's matches in the same way for every database.
// It uses nothing but the owner's own data, so that an order tells one owner
// nothing about another.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// BM25's k1 and b. Length counts for less than usual, because a long tool
	// output is no less likely to be the one that is wanted.
	saturation   = 1.2
	lengthWeight = 0.5

	// Lifts are added to a BM25 score that is scaled to at most 1.
	wholeNameLift = 1.75
	verbatimLift  = 1.0
	anyCaseLift   = 0.75
	callLift      = -0.7 // a call names a thing, and its result or a message tells of it
	recencyLift   = 0.1
	halfLiftAge   = 30 * 24 * time.Hour

	// So many of the best are read, to see if they hold the query verbatim.
	readDepth = 100
)

// Candidate is a body that matches, with the latest event in scope that has it.
type Candidate struct {
	Body, Event int64
	Time        time.Time
	Call        bool
	Session     int64
	CallID      string
	Bytes       int   // of the body
	Counts      []int // of each clause in the body

	score float64
}

// Sort puts the best candidate first. shares gives, for each clause, the share
// of the owner's bodies that match it, and text reads a body.
func Sort(candidates []Candidate, literal string, shares []float64, text func(body int64) (string, error)) error {
	if len(candidates) < 2 {
		return nil
	}
	score(candidates, shares)
	slices.SortFunc(candidates, better)
	top := candidates[:min(len(candidates), readDepth)]
	for i := range top {
		body, err := text(top[i].Body)
		if err != nil {
			return err
		}
		top[i].score += literalLift(terms.Unescape(body), literal)
	}
	slices.SortFunc(top, better)
	return nil
}

func better(a, b Candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Event, a.Event))
}

func score(candidates []Candidate, shares []float64) {
	var newest time.Time
	var meanBytes, best float64
	for _, c := range candidates {
		meanBytes += float64(c.Bytes) / float64(len(candidates))
		if c.Time.After(newest) {
			newest = c.Time
		}
	}
	for i := range candidates {
		c := &candidates[i]
		damping := saturation * (1 - lengthWeight + lengthWeight*float64(c.Bytes)/meanBytes)
		for clause, count := range c.Counts {
			if count > 0 {
				c.score += math.Log(0.1+1/shares[clause]) * float64(count) / (float64(count) + damping)
			}
		}
		best = max(best, c.score)
	}
	for i := range candidates {
		c := &candidates[i]
		c.score = c.score/best + recencyLift/(1+float64(newest.Sub(c.Time))/float64(halfLiftAge))
		if c.Call {
			c.score += callLift
		}
	}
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
