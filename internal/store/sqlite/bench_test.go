package sqlite

import (
	"fmt"
	"os"
	"testing"

	"github.com/unelide/unelide/internal/store"
)

func BenchmarkOpen(b *testing.B) {
	path := tempPath(b)
	must(b, open(b, path).Close())
	for b.Loop() {
		must(b, open(b, path).Close())
	}
}

func BenchmarkSmallWrite(b *testing.B) {
	text := prose(1, 500)
	b.Run("append", func(b *testing.B) {
		s := open(b, tempPath(b))
		for i := 0; b.Loop(); i++ {
			must(b, say(b, s, "s", fmt.Sprint(text, i)))
		}
	})
	b.Run("synced file", func(b *testing.B) {
		f, err := os.Create(tempPath(b))
		must(b, err)
		defer f.Close()
		for b.Loop() {
			_, err := f.WriteString(text)
			must(b, err)
			must(b, f.Sync())
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	s := open(b, tempPath(b))
	for session := range 100 {
		texts := make([]string, 500)
		for i := range texts {
			texts[i] = prose(uint64(session*len(texts)+i), 400)
		}
		must(b, say(b, s, fmt.Sprint(session), texts...))
	}
	for name, scope := range map[string]store.Scope{"all": {All: true}, "session": {Sessions: []string{"50"}}} {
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
