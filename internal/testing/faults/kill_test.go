//go:build linux

package faults_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var kills = flag.Int("kills", 96, "how many processes each kill test kills, at least, over all its formats and databases")

// A check reads the whole store, so several small ones are quicker than one.
const killsPerStore = 20

var databases = []struct {
	name string
	open func(testing.TB) *rig
}{
	{"sqlite", onSQLite},
	{"postgres", func(tb testing.TB) *rig {
		testenv.Slow(tb)
		return newRig(tb, testenv.Postgres(tb))
	}},
}

// eachStore gives each database an equal part of one of so many shares of the
// kills, and runs test on as many new stores as that takes.
func eachStore(t *testing.T, shares int, test func(r *rig, moments *rand.Rand, kills int)) {
	parts := shares * len(databases)
	for i, db := range databases {
		moments := random(i)
		for left := (*kills + parts - 1) / parts; left > 0; left -= killsPerStore {
			t.Run(db.name, func(t *testing.T) { test(db.open(t), moments, min(left, killsPerStore)) })
		}
	}
}

func TestAKilledProxyLosesNothingAndItsNextViewExtendsTheLast(t *testing.T) {
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) {
			eachStore(t, len(formats), func(r *rig, moments *rand.Rand, kills int) {
				r.format = f
				r.killProxies(moments, kills)
			})
		})
	}
}

func (r *rig) killProxies(moments *rand.Rand, kills int) {
	n := moments.IntN(1 << 20)
	agents := []*agent{r.agent(n), r.agent(n + 1)}
	url, proxy := r.serve()
	// The kills must fall among folds and recalls, however few there are.
	for turn := 0; agents[0].folds == 0 || agents[0].recalls == 0; turn++ {
		if turn == 50 {
			r.Fatalf("got %d folds and %d recalls in %d turns, want both", agents[0].folds, agents[0].recalls, turn)
		}
		r.work(agents[0], url, 1)
	}
	for range kills {
		// Timing one turn spreads the kills over the next two, however fast the machine.
		start := time.Now()
		r.work(agents[0], url, 1)
		delay := time.Duration(moments.Float64() * 2 * float64(time.Since(start)))
		ended := make(chan error, len(agents))
		for _, a := range agents {
			go func() {
				var err error
				for err == nil {
					err = a.step(url)
				}
				ended <- err
			}()
		}
		time.Sleep(delay)
		kill(proxy)
		for range agents {
			if err := <-ended; !errors.Is(err, errBroken) {
				r.Fatal(err)
			}
		}
		url, proxy = r.serve()
		r.wantStored(agents...)
		r.run("check")
	}
	for _, a := range agents {
		r.work(a, url, 1)
	}
	kill(proxy)
}

// transcripts writes Claude Code sessions of so many messages, numbered from first.
func (r *rig) transcripts(first, count, messages int) (files []string) {
	r.Helper()
	folder := r.TempDir()
	for n := first; n < first+count; n++ {
		var b bytes.Buffer
		random, parent := random(n), "null"
		for i := range messages {
			role, id := []string{"user", "assistant"}[i%2], fmt.Sprintf(`"m%d-%d"`, n, i)
			fmt.Fprintf(&b, `{"type":%q,"sessionId":"file%d","uuid":%s,"parentUuid":%s,"timestamp":"2026-01-02T03:04:05Z",`+
				`"message":{"id":%[3]s,"role":%[1]q,"content":[{"type":"text","text":%[5]s}]}}`+"\n", role, n, id, parent, quoted(prose(random, 2000)))
			parent = id
		}
		files = append(files, filepath.Join(folder, fmt.Sprintf("file%d.jsonl", n)))
		must(r, os.WriteFile(files[len(files)-1], b.Bytes(), 0o600))
	}
	return files
}

var importedFile = regexp.MustCompile(`(file\d+)\.jsonl: (session|unchanged)`)

// wantImported fails unless each file that import's output names is stored
// whole, and once. It counts those files.
func (r *rig) wantImported(output string, messages int) int {
	r.Helper()
	named := importedFile.FindAllStringSubmatch(output, -1)
	r.inspect(func(s store.Store) {
		for _, m := range named {
			if session, err := s.Session(r.Context(), "", m[1]); err != nil || session.Events != messages {
				r.Fatalf("%s has %d events (%v), want the %d that import reported", m[1], session.Events, err, messages)
			}
		}
	})
	return len(named)
}

// importAll imports files to the end.
func (r *rig) importAll(files []string, messages int) {
	r.Helper()
	if got := r.wantImported(r.run(append([]string{"import"}, files...)...), messages); got != len(files) {
		r.Fatalf("import reported %d files, want %d", got, len(files))
	}
}

func TestAKilledImportKeepsWhatItReportedAndCarriesOn(t *testing.T) {
	const messages, batch = 10, 2
	eachStore(t, 1, func(r *rig, moments *rand.Rand, kills int) {
		files := r.transcripts(0, batch, messages)
		start := time.Now()
		r.importAll(files, messages)
		span := time.Since(start)
		for killed := 0; killed < kills; {
			files = append(files, r.transcripts(len(files), batch, messages)...)
			var out bytes.Buffer
			cmd := r.command(append([]string{"import"}, files...)...)
			cmd.Stdout, cmd.Stderr = &out, &out
			must(r, cmd.Start())
			// The span follows the time that an import takes, so kills reach its last moments too.
			time.Sleep(time.Duration((0.3 + 0.7*moments.Float64()) * float64(span)))
			switch kill(cmd); cmd.ProcessState.ExitCode() {
			case -1:
				killed, span = killed+1, span*11/10
			case 0:
				span = span * 3 / 4
			default:
				r.Fatalf("import failed after a kill:\n%s", &out)
			}
			r.run("check")
			r.wantImported(out.String(), messages)
		}
		r.importAll(files, messages)
		r.run("check")
	})
}
