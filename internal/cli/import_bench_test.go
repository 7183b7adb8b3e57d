package cli

import (
	"flag"
	"hash/maphash"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var historyMB = flag.Int64("history-mb", 1000, "the size of the transcripts that BenchmarkImport builds")

// BenchmarkImport times whole processes: jq, an import of the same files into a
// new store, and an import with nothing new.
func BenchmarkImport(b *testing.B) {
	jq, unelide := testenv.Program(b, "jq"), testenv.Binary(b)
	folder, files := testenv.History(b, *historyMB*1e6)
	for b.Loop() {
		db := filepath.Join(b.TempDir(), "store.db")
		baseline, run := exec.Command(jq, append([]string{"-c", "."}, files...)...), exec.Command(unelide, "import", folder, "--store", db)
		base, _ := measure(b, baseline)
		first, peak := measure(b, run)
		second, _ := measure(b, exec.Command(unelide, "import", folder, "--store", db))
		distinct := distinctShare(b, db)
		if distinct < 0.8 {
			b.Errorf("%.0f%% of bodies are distinct, want at least 80%%", 100*distinct)
		}
		b.ReportMetric(first, "s")
		b.ReportMetric(first/base, "×jq")
		b.ReportMetric(cpuSeconds(run)/cpuSeconds(baseline), "×jq-cpu")
		b.ReportMetric(peak/1e6, "peak-MB")
		b.ReportMetric(sizeOf(b, db, db+"-wal")/sizeOf(b, files...), "×sources")
		b.ReportMetric(100*second/first, "%second")
		b.ReportMetric(100*distinct, "%distinct")
	}
}

func cpuSeconds(cmd *exec.Cmd) float64 {
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func sizeOf(b *testing.B, files ...string) (size float64) {
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			b.Fatal(err)
		}
		size += float64(info.Size())
	}
	return size
}

func distinctShare(b *testing.B, db string) float64 {
	e, err := engine.Open(b.Context(), db)
	if err != nil {
		b.Fatal(err)
	}
	defer e.Close()
	sessions, err := e.Store().Sessions(b.Context(), "")
	if err != nil {
		b.Fatal(err)
	}
	seed, distinct, all := maphash.MakeSeed(), map[uint64]bool{}, 0
	for _, s := range sessions {
		for entry, err := range e.Store().Entries(b.Context(), "", s.ID) {
			if err != nil {
				b.Fatal(err)
			}
			for _, event := range entry.Events {
				if event.Text != "" {
					distinct[maphash.String(seed, event.Text)], all = true, all+1
				}
			}
		}
	}
	return float64(len(distinct)) / float64(all)
}
