package postgres

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// texts makes n texts of 50 words, as uneven in frequency as real ones.
func texts(seed, n int) []string {
	words := rand.NewZipf(rand.New(rand.NewPCG(uint64(seed), 0)), 1.2, 2, 50000)
	list := make([]string, n)
	for i := range n * 50 {
		list[i%n] += fmt.Sprintf("word%d ", words.Uint64())
	}
	return list
}

// BenchmarkTurns appends three entries at a time, from many sessions of one owner.
func BenchmarkTurns(b *testing.B) {
	s := open(b, testenv.Postgres(b))
	var turns atomic.Int64
	b.SetParallelism(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			turn := int(turns.Add(1))
			if err := say(b.Context(), s, fmt.Sprint(turn), texts(turn, 3)...); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	s := open(b, testenv.Postgres(b))
	for session := range 40 {
		must(b, say(b.Context(), s, fmt.Sprint(session), texts(session, 500)...))
	}
	for name, scope := range map[string]store.Scope{"all": {All: true}, "session": {Sessions: []string{"20"}}} {
		for _, query := range []string{"word0", "word0 word1", "word40000"} {
			b.Run(name+"/"+query, func(b *testing.B) {
				for b.Loop() {
					_, err := s.Search(b.Context(), scope, store.Query{Text: query})
					must(b, err)
				}
			})
		}
	}
}
