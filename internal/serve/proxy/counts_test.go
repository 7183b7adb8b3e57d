package proxy

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
)

func TestALongTextIsCountedOnceUntilOthersCrowdItOut(t *testing.T) {
	counted := 0
	counter := remembering(plan.Counter{Text: func(text string) int { counted++; return len(text) }})
	texts := strings.Repeat("x", longTextBytes+mostCounts)
	count := func(size int) {
		if got := counter.Text(texts[:size]); got != size {
			t.Fatalf("got %d tokens, want %d", got, size)
		}
	}
	for range 2 {
		count(longTextBytes)
		count(longTextBytes + 1)
	}
	if counted != 2 {
		t.Errorf("two texts were counted %d times", counted)
	}
	for i := range mostCounts + 1 {
		count(longTextBytes + i)
	}
	counted = 0
	count(longTextBytes)
	if counted != 1 {
		t.Error("the counts are kept without limit")
	}
}
