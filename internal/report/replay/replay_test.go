package replay_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
)

// history gives a transcript of so many tool calls. A longer one extends a shorter.
func history(t *testing.T, calls int) *source.Transcript {
	t.Helper()
	var b strings.Builder
	fmt.Fprintln(&b, `{"role":"user","content":"Audit the service."}`)
	for i := range calls {
		fmt.Fprintf(&b, `{"role":"assistant","tool_calls":[{"id":"call_%d","type":"function","function":{"name":"fetch","arguments":"{}"}}]}`+"\n", i)
		fmt.Fprintf(&b, `{"role":"tool","tool_call_id":"call_%d","content":"finding_%d %s"}`+"\n", i, i, strings.Repeat("a long line ", 50+i%7*30))
	}
	read, err := source.Read("test", strings.NewReader(b.String()))
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestReplayGivesEachRequestTheViewThatItHad(t *testing.T) {
	e, err := engine.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	var sent []plan.Plan
	for calls := 5; calls <= 60; calls += 11 {
		c, err := e.Compact(t.Context(), "", history(t, calls), plan.Defaults(6000), false)
		if err != nil {
			t.Fatal(err)
		}
		sent = append(sent, c.Plan)
	}
	r, err := replay.Load(t.Context(), e.Store(), "", history(t, 5).Session.ID)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range sent {
		if _, got := r.At(i); got.Window != want.Window || len(got.View) != len(want.View) {
			t.Errorf("request %d: %d items in window %d, want %d in %d", i, len(got.View), got.Window, len(want.View), want.Window)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Simulate(ended, plan.Defaults(6000)); !errors.Is(err, context.Canceled) {
		t.Errorf("after its context ended: got %v, want %v", err, context.Canceled)
	}
	if r, err = r.Simulate(t.Context(), plan.Defaults(6000)); err != nil {
		t.Fatal(err)
	}
	if _, got := r.At(60); len(r.Requests) != 61 || got.Tokens != r.Requests[60].ViewTokens || got.Window < 4 {
		t.Errorf("%d simulated requests, the last with %d tokens in window %d", len(r.Requests), got.Tokens, got.Window)
	}
}
