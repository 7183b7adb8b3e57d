package cli

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// BenchmarkSearch times whole processes: search in the store, and rg on its
// sources, which the import has just brought into the page cache.
func BenchmarkSearch(b *testing.B) {
	const runs = 9
	rg, unelide := testenv.Program(b, "rg"), testenv.Binary(b)
	folder, files := testenv.History(b, *historyMB*1e6)
	db := filepath.Join(b.TempDir(), "store.db")
	measure(b, exec.Command(unelide, "import", folder, "--store", db))
	search := func(query, term string) (seconds float64, found bool) {
		var out bytes.Buffer
		cmd := exec.Command(unelide, "search", query, "--store", db)
		cmd.Stdout = &out
		seconds, _ = measure(b, cmd)
		return seconds, bytes.Contains(bytes.ToLower(out.Bytes()), []byte(term))
	}
	// Some lines are bookkeeping, which is not indexed.
	rare := ""
	for line, found := 1, false; !found; line++ {
		if line > 200 {
			b.Fatal("search found none of a file's tags")
		}
		rare = testenv.Tag(len(files)/2, line)
		_, found = search(rare, rare)
	}
	// rg is given one word of each query, which some hit must show.
	for name, c := range map[string]struct{ query, term string }{
		"rare":     {rare, rare},
		"common":   {"error", "error"},
		"question": {"why did the tests time out after the database migration?", "migration"},
		"typo":     {"which hook rejected the commit mesage", "commit"},
	} {
		term := c.term
		b.Run(name, func(b *testing.B) {
			var ours, theirs []float64
			for b.Loop() {
				for range runs {
					// Counting spares rg the printing, and unlike --quiet reads every file.
					base, _ := measure(b, exec.Command(rg, "--count", "--fixed-strings", term, folder))
					seconds, found := search(c.query, term)
					if !found {
						b.Fatalf("no hit shows %q", term)
					}
					ours, theirs = append(ours, seconds), append(theirs, base)
				}
			}
			slices.Sort(ours)
			slices.Sort(theirs)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*ours[len(ours)/2], "median-ms")
			b.ReportMetric(theirs[len(theirs)/2]/ours[len(ours)/2], "×faster-than-rg")
		})
	}
}
