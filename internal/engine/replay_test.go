package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/unelide/unelide/internal/plan"
)

func TestReplayGivesEachRequestTheViewThatItHad(t *testing.T) {
	e := open(t, newStorePath(t))
	var sent []plan.Plan
	for calls := 5; calls <= 60; calls += 11 {
		c, err := e.Compact(t.Context(), "", parse(t, history(1, calls)), plan.Defaults(6000), false)
		if err != nil {
			t.Fatal(err)
		}
		sent = append(sent, c.Plan)
	}
	r, err := e.Replay(t.Context(), "", parse(t, history(1, 5)).Session.ID)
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
