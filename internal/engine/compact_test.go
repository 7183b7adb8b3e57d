package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

var (
	apis     = []transcript.API{"anthropic", "chat", "responses"}
	allScope = store.Scope{All: true}
)

func open(tb testing.TB, path string) *engine.Engine {
	tb.Helper()
	e, err := engine.Open(context.Background(), path)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { e.Close() })
	return e
}

func newStorePath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "store.db") }

func parse(tb testing.TB, data []byte) *source.Transcript {
	tb.Helper()
	t, err := source.Read("test", bytes.NewReader(data))
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// history writes a Chat Completions history. A longer one extends a shorter.
func history(seed, calls int) []byte {
	r := rand.New(rand.NewPCG(uint64(seed), 3))
	var b bytes.Buffer
	fmt.Fprintf(&b, `{"role":"user","content":"Audit service %d."}`+"\n", seed)
	for i := range calls {
		id := []string{"", "same", fmt.Sprint("call_", i)}[r.IntN(3)]
		fmt.Fprintf(&b, `{"role":"assistant","tool_calls":[{"id":%q,"type":"function","function":{"name":"fetch","arguments":"{\"page\":%d}"}}]}`+"\n", id, i)
		fmt.Fprintf(&b, `{"role":"tool","tool_call_id":%q,"content":"finding_%d_%d %s"}`+"\n",
			id, seed, i, strings.Repeat(`naïve line\r\n`, 1+r.IntN(40)*r.IntN(40)))
	}
	return b.Bytes()
}

func wantResultsBack(t *testing.T, e *engine.Engine, entries []*transcript.Entry) {
	t.Helper()
	for _, entry := range entries {
		for _, ev := range entry.Events {
			if ev.Kind != transcript.Result {
				continue
			}
			page, err := e.Reader(allScope).Read(t.Context(), recall.ReadRequest{Ref: string(ev.Ref), All: true})
			if want := redact.Text(ev.Text); err != nil || page.Text != want {
				t.Fatalf("%s read back as %d bytes with error %v, want %d bytes", ev.Ref, len(page.Text), err, len(want))
			}
		}
	}
}

func wantValid(t *testing.T, c *engine.Compacted) {
	t.Helper()
	for _, api := range apis {
		body, err := c.Body(api, "")
		if err == nil {
			err = fakeprovider.Check(string(api), body)
		}
		if err != nil {
			t.Errorf("as %s: %v", api, err)
		}
	}
}

func TestGuaranteeNothingIsLost(t *testing.T) {
	t.Parallel()
	for seed := range testenv.Scale(1, 4) {
		path := newStorePath(t)
		var c *engine.Compacted
		for calls := 5; calls <= 60; calls += 11 {
			e, tr := open(t, path), parse(t, history(seed, calls))
			var err error
			c, err = e.Compact(t.Context(), "", tr, plan.Defaults(6000), false)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			wantValid(t, c)
			e.Close()
			wantResultsBack(t, open(t, path), tr.Entries)
		}
		if c.Window < 4 {
			t.Fatalf("seed %d: only %d windows", seed, c.Window)
		}
	}
}

// fullStore cannot take records.
type fullStore struct{ store.Store }

var errFull = errors.New("disk is full")

func (fullStore) AddRecords(context.Context, string, string, []transcript.Record) (bool, error) {
	return false, errFull
}

func TestNothingFoldsWhenTheStoreFails(t *testing.T) {
	e := engine.New(fullStore{open(t, newStorePath(t)).Store()})
	if c, err := e.Compact(t.Context(), "", parse(t, history(1, 40)), plan.Defaults(6000), false); !errors.Is(err, errFull) || c != nil {
		t.Errorf("got a view (%v) and error %v, want only the store's error", c != nil, err)
	}
}

func TestRacingFoldsEndWithOneView(t *testing.T) {
	path := newStorePath(t)
	bodies := make([][]byte, 6)
	var wg sync.WaitGroup
	for i := range bodies {
		e, tr := open(t, path), parse(t, history(1, 40))
		wg.Go(func() {
			// Each writer would fold differently, and none has cause to fold again.
			settings := plan.Defaults(6000)
			settings.KeepFirst = 1 + i
			c, err := e.Compact(t.Context(), "", tr, settings, false)
			if err == nil {
				bodies[i], err = c.Body("chat", "")
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for i, body := range bodies {
		if !bytes.Equal(body, bodies[0]) {
			t.Errorf("writer %d sent other bytes than writer 0", i)
		}
	}
}

func TestCorpusFitsIsValidAndReadsBack(t *testing.T) {
	for _, file := range testenv.Transcripts(t, "claude-code", "codex", "pi") {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			e, tr := open(t, newStorePath(t)), parse(t, readFile(t, file))
			for _, budget := range []int{16_000, 32_000, 100_000} {
				c, err := e.Compact(t.Context(), "", tr, plan.Defaults(budget), true)
				if _, over := errors.AsType[*plan.BudgetError](err); over && budget == 16_000 {
					t.Log(err)
					continue
				}
				if err != nil || c.Tokens > budget {
					t.Fatalf("budget %d: error %v", budget, err)
				}
				if budget > 16_000 && c.Added > 0 {
					t.Errorf("the same file added %d more entries", c.Added)
				}
				wantValid(t, c)
			}
			wantResultsBack(t, e, tr.Entries)
		})
	}
}
