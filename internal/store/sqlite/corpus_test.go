package sqlite

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

// largest reads a format's largest corpus file.
func largest(tb testing.TB, format string) (session *transcript.Session, entries []*transcript.Entry, size int64) {
	var path string
	for _, file := range testenv.Transcripts(tb, format) {
		if info, err := os.Stat(file); err == nil && info.Size() > size {
			path, size = file, info.Size()
		}
	}
	read, err := source.Read(path, bytes.NewReader(contents(tb, path)))
	must(tb, err)
	return &read.Session, read.Entries, size
}

func TestRealSessions(t *testing.T) {
	for _, format := range []string{"claude-code", "codex", "pi"} {
		t.Run(format, func(t *testing.T) {
			session, entries, size := largest(t, format)
			path := tempPath(t)
			s := open(t, path)
			_, err := s.Append(t.Context(), *session, entries)
			must(t, err)
			n := 0
			for got, err := range s.Entries(t.Context(), "", session.ID) {
				must(t, err)
				if want := entries[n]; !bytes.Equal(got.Raw, want.Raw) || !bytes.Equal(got.Wire, want.Wire) || !slices.Equal(got.Events, want.Events) {
					t.Fatalf("entry %d came back changed", n)
				}
				n++
			}
			found, tried := findByRarestLiteral(t, s, entries)
			must(t, s.Close())
			stored := int64(len(contents(t, path)))
			t.Logf("%d bytes stored for %d; %d of %d results in the top five", stored, size, found, tried)
			if n != len(entries) || stored >= size || tried == 0 || found*100 < tried*95 {
				t.Errorf("got %d of %d entries; want all, a store below its source, and 95%% in the top five", n, len(entries))
			}
		})
	}
}

// findByRarestLiteral searches for each result by its literal that the fewest
// texts hold. It skips a result if even that is in more than five, since the
// query then cannot say which of them is meant.
func findByRarestLiteral(t *testing.T, s *Store, entries []*transcript.Entry) (found, tried int) {
	literal := regexp.MustCompile(`\w[\w./-]{4,}\w`)
	holders, results := map[string]int{}, map[string][]string{}
	seen := map[string]bool{}
	for _, e := range entries {
		for _, event := range e.Events {
			if e.Bookkeeping() || seen[event.Text] {
				continue
			}
			seen[event.Text] = true
			literals := slices.Compact(slices.Sorted(slices.Values(literal.FindAllString(prepare.Searchable(event.Text), -1))))
			for _, l := range literals {
				holders[l]++
			}
			literals = slices.DeleteFunc(literals, isPlainWord)
			if event.Kind == transcript.Result && len(literals) > 0 {
				results[event.Text] = literals
			}
		}
	}
	for text, literals := range results {
		rarest := slices.MinFunc(literals, func(a, b string) int { return holders[a] - holders[b] })
		if holders[rarest] > 5 {
			continue
		}
		m, err := s.Search(t.Context(), store.Scope{All: true}, store.Query{Text: rarest, Limit: 5})
		must(t, err)
		if tried++; slices.ContainsFunc(m.Found, func(f store.Found) bool { return f.Text == text }) {
			found++
		}
	}
	return found, tried
}

func isPlainWord(s string) bool { return strings.Trim(s[1:], "abcdefghijklmnopqrstuvwxyz") == "" }

func BenchmarkAppend(b *testing.B) {
	session, entries, size := largest(b, "claude-code")
	appendTo := func(b *testing.B, path string) {
		b.SetBytes(size)
		s := open(b, path)
		_, err := s.Append(b.Context(), *session, entries)
		must(b, err)
		must(b, s.Close())
	}
	b.Run("new store", func(b *testing.B) {
		for b.Loop() {
			appendTo(b, tempPath(b))
		}
	})
	b.Run("already stored", func(b *testing.B) {
		path := tempPath(b)
		appendTo(b, path)
		for b.Loop() {
			appendTo(b, path)
		}
	})
}
