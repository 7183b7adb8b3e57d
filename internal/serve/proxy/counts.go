package proxy

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/unelide/unelide/internal/plan"
)

const (
	longTextBytes = 8 << 10
	mostCounts    = 4096
)

// remembering gives a counter that knows long texts again by their hash. Every
// request of a session brings the same prompt and tools to be counted.
func remembering(counter plan.Counter) *plan.Counter {
	var mu sync.Mutex
	count, counts := counter.Text, map[xxh3.Uint128]int{}
	counter.Text = func(text string) int {
		if len(text) < longTextBytes {
			return count(text)
		}
		sum := xxh3.HashString128(text)
		mu.Lock()
		tokens, known := counts[sum]
		mu.Unlock()
		if known {
			return tokens
		}
		tokens = count(text)
		mu.Lock()
		defer mu.Unlock()
		if len(counts) >= mostCounts {
			clear(counts)
		}
		counts[sum] = tokens
		return tokens
	}
	return &counter
}
