package bench

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/unelide/unelide"
)

// BenchmarkStep times a call, its result and a view in the library, in a session
// of 1,000 events and one of 10,000. They take turns, and get the same new events.
func BenchmarkStep(b *testing.B) {
	const short, long, timed = 500, 5_000, 400 // iterations
	uses := corpusToolUses(b)
	for b.Loop() {
		var took [2]samples
		sessions := [2]*unelide.Session{grownSession(b, uses, long-short, long), grownSession(b, uses, 0, long)}
		for n := long; n < long+timed; n++ {
			for i := range sessions {
				start := time.Now()
				step(b, sessions[(n+i)%2], uses, n)
				took[(n+i)%2] = append(took[(n+i)%2], time.Since(start))
			}
		}
		b.ReportMetric(took[1].at(50), "median-ms")
		b.ReportMetric(took[1].at(50)/took[0].at(50), "median-10k/1k")
		b.ReportMetric(took[1].total().Seconds()/took[0].total().Seconds(), "mean-10k/1k")
	}
	b.ReportMetric(0, "ns/op")
}

func grownSession(b *testing.B, uses toolUses, from, to int) *unelide.Session {
	store, err := unelide.Open(b.Context(), filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { store.Close() })
	s, err := store.Session(b.Context(), "s", unelide.Anthropic, unelide.Options{})
	if err == nil {
		_, err = s.Append(b.Context(), json.RawMessage(opening))
	}
	if err != nil {
		b.Fatal(err)
	}
	for n := from; n < to; n++ {
		step(b, s, uses, n)
	}
	return s
}

func step(b *testing.B, s *unelide.Session, uses toolUses, n int) {
	for _, message := range anthropic.messages(uses.at(n), n) {
		if _, err := s.Append(b.Context(), message); err != nil {
			b.Fatal(err)
		}
	}
	if _, err := s.View(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
}
