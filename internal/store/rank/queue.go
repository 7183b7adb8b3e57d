package rank

import (
	"container/heap"
	"slices"
)

// A Queue gives matches best first, by what the index says of them.
//
// A body's length costs as much to look up as its counts, and a longer body only
// scores less. So a match waits with the score of the least length that it can
// have, and is measured when it comes to the front. Most never do.
type Queue struct {
	ranker  *Ranker
	waiting matchHeap
	ordered bool
	counts  []byte // of every match, end to end
}

type queued struct {
	Match
	countsAt int
	measured bool
}

// Lengths visits each of the bodies with its number of terms.
type Lengths func(bodies []int64, visit func(body int64, length int)) error

// Add takes a body of at least so many terms. counts says how often it has each
// of the query's words, and then each of its runs.
func (q *Queue) Add(body int64, leastLength int, counts []byte) {
	if q.Len() == cap(q.waiting) {
		// append grows a long slice by a quarter, which would copy it many times.
		q.waiting = slices.Grow(q.waiting, q.Len())
	}
	q.waiting = append(q.waiting, queued{Match: q.ranker.match(body, leastLength, counts), countsAt: len(q.counts)})
	q.counts, q.ordered = append(q.counts, counts...), false
}

// Len counts the matches that have not been taken.
func (q *Queue) Len() int { return len(q.waiting) }

// HasComplete reports whether one of them has every word.
func (q *Queue) HasComplete() bool {
	return slices.ContainsFunc(q.waiting, func(m queued) bool { return q.ranker.Complete(m.Match) })
}

// Take gives the best n matches, or all that are left.
func (q *Queue) Take(n int, lengths Lengths) (best []Match, err error) {
	if !q.ordered {
		heap.Init(&q.waiting)
		q.ordered = true
	}
	for len(best) < n && q.Len() > 0 {
		if q.waiting[0].measured {
			best = append(best, heap.Pop(&q.waiting).(queued).Match)
		} else if err := q.measure(n, lengths); err != nil {
			return nil, err
		}
	}
	return best, nil
}

// measure gives their true scores to the first n matches that lack them.
func (q *Queue) measure(n int, lengths Lengths) error {
	var front []queued
	var bodies []int64
	places := map[int64]int{}
	for len(bodies) < n && q.Len() > 0 {
		m := heap.Pop(&q.waiting).(queued)
		if !m.measured {
			bodies, places[m.Body], m.measured = append(bodies, m.Body), len(front), true
		}
		front = append(front, m)
	}
	err := lengths(bodies, func(body int64, length int) {
		m := &front[places[body]]
		m.Match = q.ranker.match(body, length, q.counts[m.countsAt:][:len(q.ranker.weights)])
	})
	for _, m := range front {
		heap.Push(&q.waiting, m)
	}
	return err
}

// matchHeap is a [heap.Interface] with the best match first.
type matchHeap []queued

func (h matchHeap) Len() int      { return len(h) }
func (h matchHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *matchHeap) Push(m any)   { *h = append(*h, m.(queued)) }

func (h matchHeap) Less(i, j int) bool {
	return h[i].score > h[j].score || h[i].score == h[j].score && h[i].Body > h[j].Body
}

func (h *matchHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
