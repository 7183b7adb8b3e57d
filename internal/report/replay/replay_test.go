package replay_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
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
	r, err = r.Simulate(t.Context(), plan.Defaults(6000))
	if err != nil {
		t.Fatal(err)
	}
	if _, got := r.At(60); len(r.Requests) != 61 || got.Tokens != r.Requests[60].ViewTokens || got.Window < 4 {
		t.Errorf("%d simulated requests, the last with %d tokens in window %d", len(r.Requests), got.Tokens, got.Window)
	}
}

func TestRequestsComeBeforeEachReplyAndNotInsideOne(t *testing.T) {
	var (
		user, result = &transcript.Entry{Role: transcript.User}, &transcript.Entry{Role: transcript.Tool}
		bookkeeping  = &transcript.Entry{}
	)
	reply := func(id string) *transcript.Entry { return &transcript.Entry{Role: transcript.Assistant, Reply: id} }
	for name, c := range map[string]struct {
		history []*transcript.Entry
		want    []int
	}{
		"plain":                     {[]*transcript.Entry{user, reply(""), result, reply("")}, []int{1, 3}},
		"results inside a reply":    {[]*transcript.Entry{user, reply("a"), result, reply("a"), result, reply("b")}, []int{1, 5}},
		"bookkeeping inside one":    {[]*transcript.Entry{user, reply(""), bookkeeping, reply("")}, []int{1}},
		"adjacent and named apart":  {[]*transcript.Entry{user, reply("a"), reply("b")}, []int{1, 2}},
		"the history opens with it": {[]*transcript.Entry{reply(""), reply(""), user}, []int{0}},
	} {
		if got := replay.Requests(c.history); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSimulationCostsWhatEvalSaysOnTheSameTerms(t *testing.T) {
	read := history(t, 60)
	o := eval.Defaults(4000)
	o.FixedTokens, o.Settings.Spill.Chars, o.SkipRecovery = 500, 2000, true
	session := eval.NewSession("audit", read)
	report, err := eval.Run(t.Context(), []*eval.Session{session}, o)
	if err != nil {
		t.Fatal(err)
	}
	simulated := replay.Session{Simulated: true}
	var got cost.Savings
	setup := replay.Setup{Settings: o.Settings, Counter: eval.FourChars, FixedTokens: o.FixedTokens}
	for n, request := range replay.Play(session.Entries(), session.Requests(), setup) {
		simulated.Requests = append(simulated.Requests, request.Row)
		got.Merge(simulated.SavingsAt(n))
	}
	want := report.Of(eval.Index)
	if math.Abs(got.Cost/got.FullCost-want.Cost) > 1e-9 || got.Folds != want.Folds || got.Folds == 0 {
		t.Errorf("a cost of %v with %d folds, want %v with %d", got.Cost/got.FullCost, got.Folds, want.Cost, want.Folds)
	}
}
