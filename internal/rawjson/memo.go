package rawjson

import (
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

type span struct{ start, end int }

// ParseList is [ParseList], with the same results.
func (m *Memo) ParseList(data []byte, key string) (Object, [][]byte, error) {
	return parseList(data, key, m.elements)
}

// elements is only for a list in the outermost object: a run that was checked
// there could be too deep elsewhere.
func (m *Memo) elements(s *scanner) (elements [][]byte) {
	var open []span // checked, but too short for a run yet
	start := 0
	for more := s.enter(']'); more; more = s.next(']') {
		if s.peek(); len(open) == 0 {
			start = s.pos
			if r := m.find(s.data[start:]); r != nil {
				for _, e := range r.spans {
					s.pos = start + e.end
					elements = append(elements, s.data[start+e.start:s.pos:s.pos])
				}
				continue
			}
		}
		from := s.pos
		elements = append(elements, s.value())
		open = append(open, span{from - start, s.pos - start})
		// A run ends with an object, since a number might go on in another list.
		if s.err == nil && s.pos-start >= runBytes && s.data[from] == '{' {
			m.keep(xxh3.Hash128(s.data[start:start+runBytes]), &run{open, xxh3.Hash128(s.data[start+runBytes : s.pos])})
			open = nil
		}
	}
	return elements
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
	if end := r.spans[len(r.spans)-1].end; end > len(data) || xxh3.Hash128(data[runBytes:end]) != r.rest {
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
	if m.words += words; m.fresh == nil || m.words > generationWords {
		m.fresh, m.stale, m.words = map[xxh3.Uint128]*run{}, m.fresh, words
	}
	m.fresh[key] = r
}
