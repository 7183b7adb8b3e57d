//go:build linux

// Package faults_test runs the real binary through kills, failing stores and
// load. Seeds fix what is sent and when a fault comes, though not how the
// system schedules the processes.
package faults_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var seed = flag.Uint64("seed", 1, "seeds the conversations and the moments of faults")

// smallBudget makes an agent fold every few turns.
const smallBudget = 4000

// shared holds the binary, which is linked once. Any user may read it.
var shared string

func TestMain(m *testing.M) {
	var err error
	shared, err = os.MkdirTemp("", "unelide-faults-")
	if err == nil {
		err = os.Chmod(shared, 0o755)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(shared)
	if m.Run() != 0 {
		fmt.Println("the seed was", *seed)
	}
}

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A rig is one store, and the provider that its proxies send to.
type rig struct {
	testing.TB
	binary, store string
	provider      *provider
	budget        int
	format        format // of its agents
}

func newRig(tb testing.TB, location string) *rig {
	tb.Helper()
	testenv.Slow(tb)
	binary := filepath.Join(shared, "unelide")
	if _, err := os.Stat(binary); err != nil {
		must(tb, os.Rename(testenv.Binary(tb), binary))
	}
	return &rig{TB: tb, binary: binary, store: location, provider: newProvider(tb), budget: smallBudget, format: chat}
}

func onSQLite(tb testing.TB) *rig {
	tb.Helper()
	return newRig(tb, filepath.Join(tb.TempDir(), "store.db"))
}

func (r *rig) serve(flags ...string) (string, *exec.Cmd) {
	r.Helper()
	return testenv.Serve(r, r.binary, append(flags, "--store", r.store, "--upstream", r.provider.url, "--budget", strconv.Itoa(r.budget))...)
}

func (r *rig) command(args ...string) *exec.Cmd {
	return exec.Command(r.binary, append(args, "--store", r.store)...)
}

// try gives a command's stdout. Its error holds all that the command printed.
func (r *rig) try(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("unelide %s: %w\n%.2000s%s", args[0], err, out, &stderr)
	}
	return string(out), err
}

func (r *rig) run(args ...string) string {
	r.Helper()
	out, err := r.try(args...)
	must(r, err)
	return out
}

// inspect lends the store itself.
func (r *rig) inspect(look func(store.Store)) {
	r.Helper()
	e, err := engine.OpenExisting(r.Context(), r.store)
	must(r, err)
	defer e.Close()
	look(e.Store())
}

// wantStored fails unless the log has every result that was acknowledged.
// Call it before the agents' next requests, which would put back what was lost.
func (r *rig) wantStored(agents ...*agent) {
	r.Helper()
	r.inspect(func(s store.Store) {
		for _, a := range agents {
			stored := map[string]bool{}
			for entry, err := range s.Entries(r.Context(), a.owner, a.name) {
				must(r, err)
				for _, event := range entry.Events {
					stored[event.Text] = true
				}
			}
			for i, result := range a.results[:a.acknowledged] {
				if !stored[result] {
					r.Fatalf("%s: the log lacks result %d, want all %d that were acknowledged", a.name, i+1, a.acknowledged)
				}
			}
		}
	})
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait() // It only says that the process was killed.
}
