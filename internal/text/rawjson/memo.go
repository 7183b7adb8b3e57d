package rawjson

import (
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

const (
	runBytes = 32 << 10 // the least that a run spans
	// generationWords bounds a Memo to about 4 MB, which covers some hundreds of
	// megabytes of history.
	generationWords = 256 << 10
	runWords        = 16 // what a run takes beside its elements
)

// A Memo speeds up the splitting of lists that are mostly ones it has split
// before, as a growing history is. It knows checked runs of elements by their
// hash, which is much faster than checking them again, and holds none of
// their bytes. The zero value is ready, and safe for concurrent use.
type Memo struct {
	mu           sync.Mutex
	fresh, stale map[xxh3.Uint128]*run // by the hash of their first runBytes
	words        int                   // in fresh
}

// A run is neighbouring elements, with the separators between them.
type run struct {
	spans []span       // from the start of the first
	rest  xxh3.Uint128 // of what follows the first runBytes
}

type span struct {
	start, end uint32
	sum        uint64
}

// ParseList is [ParseList], with the same results and each element's [Fingerprint].
func (m *Memo) ParseList(data []byte, key string) (o Object, elements [][]byte, sums []uint64, err error) {
	o, elements, err = parseList(data, key, func(s *scanner) (list [][]byte) {
		list, sums = m.elements(s)
		return list
	})
	return o, elements, sums[:len(elements)], err
}

// Fingerprint knows the same bytes again, within one process.
func Fingerprint(value []byte) uint64 { return xxh3.Hash(value) }

// elements is only for a list in the outermost object: a run that was checked
// there could be too deep elsewhere.
func (m *Memo) elements(s *scanner) (elements [][]byte, sums []uint64) {
	const usualBytes = 768
	elements, sums = make([][]byte, 0, len(s.data)/usualBytes), make([]uint64, 0, len(s.data)/usualBytes)
	var open []span // checked, but too short for a run yet
	start := 0
	for more := s.enter(']'); more; more = s.next(']') {
		if s.peek(); len(open) == 0 {
			start = s.pos
			if r := m.find(s.data[start:]); r != nil {
				for _, e := range r.spans {
					s.pos = start + int(e.end)
					elements, sums = append(elements, s.data[start+int(e.start):s.pos:s.pos]), append(sums, e.sum)
				}
				continue
			}
		}
		from := s.pos
		element := s.value()
		sum := Fingerprint(element)
		elements, sums = append(elements, element), append(sums, sum)
		open = append(open, span{uint32(from - start), uint32(s.pos - start), sum})
		// A run ends with an object, since a number might go on in another list.
		if size := s.pos - start; s.err == nil && size >= runBytes && size <= math.MaxInt32 && s.data[from] == '{' {
			m.keep(xxh3.Hash128(s.data[start:start+runBytes]), &run{slices.Clone(open), xxh3.Hash128(s.data[start+runBytes : s.pos])})
			open = open[:0]
		}
	}
	if len(elements) == 0 {
		return nil, nil
	}
	return elements, sums
}

// find gives the run that data starts with, or nil.
func (m *Memo) find(data []byte) *run {
	if len(data) < runBytes {
		return nil
	}
	key := xxh3.Hash128(data[:runBytes])
	m.mu.Lock()
	r, fresh := m.fresh[key]
	if !fresh {
		r = m.stale[key]
	}
	m.mu.Unlock()
	if r == nil {
		return nil
	}
	if end := int(r.spans[len(r.spans)-1].end); end > len(data) || xxh3.Hash128(data[runBytes:end]) != r.rest {
		return nil
	}
	if !fresh {
		m.keep(key, r)
	}
	return r
}

// keep remembers r, and forgets the runs that went unused for a generation.
func (m *Memo) keep(key xxh3.Uint128, r *run) {
	words := runWords + 2*cap(r.spans)
	if words > generationWords {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.words += words
	if m.fresh == nil || m.words > generationWords {
		m.fresh, m.stale, m.words = map[xxh3.Uint128]*run{}, m.fresh, words
	}
	m.fresh[key] = r
}
