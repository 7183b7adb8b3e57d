package engine

import (
	"fmt"
	"testing"
)

func TestTheCacheKeepsWhatIsInUseAndStaysWithinItsSize(t *testing.T) {
	const limit = 50_000
	e := New(nil)
	e.SetCacheBytes(limit)
	busy, done := e.open("", "busy")
	defer done()
	unused, release := e.open("", "unused")
	release()
	for i := range 1_000 {
		_, release := e.open("", fmt.Sprint(i))
		release()
	}
	if e.cache.bytes > limit || len(e.cache.byKey) < 5 {
		t.Errorf("it holds %d conversations in %d bytes, want several in at most %d", len(e.cache.byKey), e.cache.bytes, limit)
	}
	if again, _ := e.open("", "busy"); again != busy {
		t.Error("a session in use got a second conversation")
	}
	if again, _ := e.open("", "unused"); again == unused {
		t.Error("the conversation that was used longest ago is still there")
	}
}
