package rank

import (
	"cmp"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/text/terms"
)

// The best candidates are read until both of these are reached.
const (
	leastRead = 20
	readBytes = 256 << 10
)

// A Sorter puts candidates in their final order, one place at a time. It reads
// a text only while an unread one could still take that place.
type Sorter struct {
	ranker     *Ranker
	candidates []Candidate
	text       func(body int64) (string, error)

	newest    time.Time
	ceilings  []Candidate // at i, the best that any candidate from i on could be once it is read
	read      int         // candidates[:read] have their final scores, and are in order
	bytesRead int
}

// Sorter sorts candidates in place. text reads a body.
func (r *Ranker) Sorter(candidates []Candidate, text func(body int64) (string, error)) *Sorter {
	return &Sorter{ranker: r, candidates: candidates, text: text}
}

// Settle puts the right candidate at place i. It is called for 0, 1, 2 and so on.
func (s *Sorter) Settle(i int) error {
	if i == len(s.candidates)-1 {
		return nil
	}
	if i == 0 {
		s.weigh()
	}
	for s.read < len(s.candidates) && (s.read < leastRead || s.bytesRead < readBytes) {
		if s.read > i && better(s.candidates[i], s.ceilings[s.read]) < 0 {
			break
		}
		c := s.candidates[s.read]
		body, err := s.text(c.Body)
		if err != nil {
			return err
		}
		c = s.lifted(c, s.ranker.textLift(terms.Unescape(body), c.Words))
		place, _ := slices.BinarySearchFunc(s.candidates[i:s.read], c, better)
		copy(s.candidates[i+place+1:], s.candidates[i+place:s.read])
		s.candidates[i+place] = c
		s.read, s.bytesRead = s.read+1, s.bytesRead+len(body)
	}
	return nil
}

// weigh orders the candidates by all but their texts.
func (s *Sorter) weigh() {
	s.newest = slices.MaxFunc(s.candidates, func(a, b Candidate) int { return a.Time.Compare(b.Time) }).Time
	for i, c := range s.candidates {
		s.candidates[i].score *= s.weight(c)
	}
	slices.SortFunc(s.candidates, better)
	s.ceilings = make([]Candidate, len(s.candidates))
	for i, c := range slices.Backward(s.candidates) {
		s.ceilings[i] = s.lifted(c, s.ranker.mostLift(c.Words))
		if i+1 < len(s.ceilings) {
			s.ceilings[i] = slices.MinFunc(s.ceilings[i:i+2], better)
		}
	}
}

func (s *Sorter) weight(c Candidate) float64 {
	return s.ranker.kindWeight(c) * (1 + recencyLift/(1+float64(s.newest.Sub(c.Time))/float64(halfLiftAge)))
}

func (s *Sorter) lifted(c Candidate, lift float64) Candidate {
	c.score += s.weight(c) * lift
	return c
}

func better(a, b Candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Event, a.Event))
}
