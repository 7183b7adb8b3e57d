package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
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
	setup := r.History().Assuming(replay.AssumedPrompt(6000)).Setup(plan.Defaults(6000))
	if _, got := r.At(60); len(r.Requests) != 61 || got.Tokens+setup.FixedTokens+setup.OurTokens != r.Requests[60].ViewTokens || got.Window < 4 {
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

// playAfresh is Play without its short cut: it plans each view whole.
func playAfresh(h replay.History, setup replay.Setup, each func(n int, view plan.Plan)) {
	path := plan.NewPath(setup.Counter)
	call := plan.Call{FixedTokens: setup.FixedTokens + setup.OurTokens, Lenient: setup.Lenient}
	var records []transcript.Record
	for n, length := range h.Requests {
		for _, e := range h.Entries[call.Sent:length] {
			path.Append(e)
		}
		view, _ := plan.Next(path, records, setup.Settings, call)
		records, call.Sent = append(records, view.New...), length
		each(n, view)
	}
}

func checkShortCut(t *testing.T, name string, read *source.Transcript, settings plan.Settings) {
	t.Helper()
	h := replay.Of(read).History()
	setup := h.Setup(settings)
	next, stop := iter.Pull2(replay.Play(h.Entries, h.Requests, setup))
	defer stop()
	playAfresh(h, setup, func(n int, want plan.Plan) {
		_, got, _ := next()
		if got.Tokens != want.Tokens || got.Window != want.Window || len(got.New) != len(want.New) || !slices.EqualFunc(got.View, want.View, sameItem) {
			t.Fatalf("%s, request %d: %d tokens in %d items, want %d in %d", name, n, got.Tokens, len(got.View), want.Tokens, len(want.View))
		}
	})
}

func sameItem(a, b transcript.Item) bool {
	return a.Position == b.Position && slices.Equal(a.Swaps, b.Swaps) && a.DropThinking == b.DropThinking && a.Moved == b.Moved &&
		(a.Record == nil) == (b.Record == nil) && (a.Record == nil || a.Record.Text == b.Record.Text)
}

func TestPlayGivesTheViewsOfPlanningAfresh(t *testing.T) {
	for name, change := range map[string]func(*plan.Settings){
		"defaults":      func(*plan.Settings) {},
		"spills":        func(s *plan.Settings) { s.Spill.Chars = 2000 },
		"message limit": func(s *plan.Settings) { s.MaxMessages = 9 },
		"notes":         func(s *plan.Settings) { s.Mode = plan.Notes },
		"no room":       func(s *plan.Settings) { s.Budget = 500 },
	} {
		settings := plan.Defaults(6000)
		change(&settings)
		checkShortCut(t, name, history(t, 60), settings)
	}
}

func TestPlayGivesTheViewsOfPlanningAfreshOnTheCorpus(t *testing.T) {
	for _, file := range testenv.LongSessions(t) {
		checkShortCut(t, file, readFile(t, file), plan.Defaults(60_000))
	}
}

func readFile(t *testing.T, name string) *source.Transcript {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	read, err := source.Read(name, bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return read
}
