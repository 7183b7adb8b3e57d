// Package rank orders a search's matches in the same way for every database.
// It uses nothing but the owner's own data, so that an order tells one owner
// nothing about another.
//
// A score grows in three steps, each for fewer bodies than the last: from the
// index's counts, from the event that has the body, and from its text.
package rank

import (
	"math"
	"time"

	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	// BM25's k1 and b, and the length in terms at which b has no effect.
	saturation   = 1.2
	lengthWeight = 0.6
	usualLength  = 200
	// So much of a word's weight is for being there at all, however long the text.
	presence = 0.1

	// What a phrase adds, for each unit of its words' weight.
	pairLift  = 0.1
	wholeLift = 1.0

	injectedWeight = 0.6 // prompts and instruction files have most words somewhere
	summaryWeight  = 0.8
	callWeight     = 0.7 // a call names a thing, and its result or a message tells of it
	resultWeight   = 0.9 // for a question
	thinkingWeight = 0.9

	recencyLift = 0.03
	halfLiftAge = 30 * 24 * time.Hour
)

// Match is a body that has some of a query.
type Match struct {
	Body  int64
	Words uint32 // a bit for each of the query's that it has
	score float64
}

// Candidate is a match with the latest event in scope that has its body.
type Candidate struct {
	Match
	Event   int64
	Time    time.Time
	Kind    transcript.Kind
	Origin  transcript.Origin
	Session int64
	CallID  string
}

// Ranker scores the matches of one query.
type Ranker struct {
	query   terms.Query
	weights []float64 // of its words, which add up to 1, and then of its runs
}

// New takes, for each of the query's words, the share of the bodies in scope that have it.
func New(query terms.Query, shares []float64) *Ranker {
	r := &Ranker{query, make([]float64, len(query.Words))}
	var sum float64
	for i, share := range shares {
		if share > 0 {
			r.weights[i] = math.Log(0.1 + 1/share)
			sum += r.weights[i]
		}
	}
	for i := range shares {
		r.weights[i] /= sum
	}
	for _, run := range query.Runs {
		weight, lift := 0.0, pairLift
		for _, word := range run.Words {
			weight += r.weights[word]
		}
		if run.Whole {
			lift = wholeLift
		}
		r.weights = append(r.weights, lift*weight)
	}
	return r
}

// Queue gives an empty queue for the query's matches.
func (r *Ranker) Queue() *Queue { return &Queue{ranker: r} }

// match scores a body of so many terms. More terms never raise the score.
func (r *Ranker) match(body int64, length int, counts []byte) Match {
	m := Match{Body: body}
	damping := saturation * (1 - lengthWeight + lengthWeight*float64(length)/usualLength)
	for i, count := range counts {
		switch {
		case count == 0:
		case i < len(r.query.Words):
			m.Words |= 1 << i
			m.score += r.weights[i] * (presence + (1-presence)*float64(count)/(float64(count)+damping))
		default:
			m.score += r.weights[i]
		}
	}
	return m
}

// Complete reports whether a match has every word.
func (r *Ranker) Complete(m Match) bool { return uint64(m.Words) == 1<<len(r.query.Words)-1 }

func (r *Ranker) kindWeight(c Candidate) float64 {
	switch {
	case c.Origin == transcript.Injected:
		return injectedWeight
	case c.Origin == transcript.Summary:
		return summaryWeight
	case c.Kind == transcript.Call:
		return callWeight
	case c.Kind == transcript.Thinking:
		return thinkingWeight
	case c.Kind == transcript.Result && len(r.query.Words) > 2:
		return resultWeight
	}
	return 1
}
