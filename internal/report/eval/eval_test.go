package eval_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
)

func session(t *testing.T, name, text string) *eval.Session {
	t.Helper()
	tr, err := source.Read(name, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return eval.NewSession(name, tr)
}

func run(t *testing.T, o eval.Options, sessions ...*eval.Session) *eval.Report {
	t.Helper()
	report, err := eval.Run(t.Context(), sessions, o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func call(command, output string) string {
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"bash","arguments":"{\"command\":\"%s\"}"}}]}
{"role":"tool","tool_call_id":"c","content":%q}
`, command, output)
}

func TestCostAndCachedShareFollowTheirDefinitions(t *testing.T) {
	// Requests of 100+2 and 100+2+1+3 tokens, of which the second shares 102.
	s := session(t, "tiny", `[{"role":"user","content":"12345678"},{"role":"assistant","content":"1234"},
		{"role":"user","content":"123456789012"},{"role":"assistant","content":"ok"}]`)
	o := eval.Defaults(1000)
	o.FixedTokens = 100
	got := run(t, o, s).Of(eval.Index)
	if got.CachedShare != 102.0/208 || got.MeanTokens != 104 || got.PeakTokens != 106 || got.Cost != 1 {
		t.Errorf("got %+v, want 102 of 208 tokens cached, a peak of 106 and a cost of 1", got)
	}
}

func TestMaskingCountsASplitReplyOnce(t *testing.T) {
	text := `{"role":"user","content":"Deploy it."}` + "\n" + call("list deployments", "found deploy_7f3a91 in the north region")
	for i := range 8 {
		text += `{"role":"assistant","content":"Next."}` + "\n" + call(fmt.Sprint("step ", i), "done")
	}
	report := run(t, eval.Defaults(44_000), session(t, "split", text+call("rollback deploy_7f3a91", "done")))
	if got := report.Of(eval.Masking); report.Literals != 1 || got.MissRate != 0 {
		t.Errorf("got %+v for %d literals, want a result of nine replies ago still in view", got, report.Literals)
	}
}

func TestAMarkerForgetsWhatTheIndexKeeps(t *testing.T) {
	text := `{"role":"user","content":"Start."}` + "\n" + `{"role":"assistant","content":"Ready when you are."}` + "\n" +
		`{"role":"user","content":"Deploy it."}` + "\n" + call("list deployments", "found deploy_7f3a91 in the north region")
	for i := range 30 {
		text += call(fmt.Sprint("step ", i), strings.Repeat("plain words ", 60))
	}
	text += call("list deployments", "none") + call("rollback deploy_7f3a91 never_seen_before", "done")
	o := eval.Defaults(4000)
	o.FixedTokens = 500
	report := run(t, o, session(t, "deploy", text))
	if report.Literals != 1 || report.Repeats != 1 {
		t.Fatalf("%d literals and %d repeats, want one of each", report.Literals, report.Repeats)
	}
	for policy, lost := range map[eval.Policy]int{eval.Full: 0, eval.Sliding: 1, eval.Status: 1, eval.Marker: 1, eval.Index: 0} {
		got := report.Of(policy)
		if got.MissRate != float64(lost) || got.BlindRepeats != lost || (got.ThreadKept < 1) != (lost == 1) {
			t.Errorf("%s: got %+v, want %d lost", policy, got, lost)
		}
	}
	if got := report.Of(eval.Masking); got.MissRate != 1 || got.BlindRepeats != 0 {
		t.Errorf("masking: got %+v, want the result lost and the call kept", got)
	}
	if got := report.Of(eval.Index).Recovery; got == nil || got.ByRef != 1 || got.Searchable != 1 || got.BySearch != 1 {
		t.Errorf("recovery %+v, want everything back", got)
	}
}

// The figures are deterministic, so the documented ones are the test.
func TestCorpusFiguresAreNoWorseThanDocumented(t *testing.T) {
	var sessions []*eval.Session
	for _, file := range testenv.LongSessions(t) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, session(t, file, string(text)))
	}
	doc, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "evaluation.md"))
	if err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile(`(?m)^\| \*\*index\*\* \|.*`).Find(doc)
	cells := regexp.MustCompile(`([\d.]+)%, ([\d.]+)`).FindAllStringSubmatch(string(row), -1)
	budgets := []int{28_000, 44_000, 100_000}
	if len(cells) != len(budgets) {
		t.Fatalf("the docs have %d figures for index, want %d", len(cells), len(budgets))
	}
	promise := regexp.MustCompile(`keeps at least ([\d.]+)% of the thread`).FindSubmatch(doc)
	if promise == nil {
		t.Fatal("the docs do not say how much of the thread is kept")
	}
	threadKept, _ := strconv.ParseFloat(string(promise[1]), 64)
	for i, budget := range budgets {
		o := eval.Defaults(budget)
		o.Policies, o.SkipRecovery = []eval.Policy{eval.Index}, budget != 44_000
		got := run(t, o, sessions...).Of(eval.Index)
		miss, _ := strconv.ParseFloat(cells[i][1], 64)
		cost, _ := strconv.ParseFloat(cells[i][2], 64)
		if math.Round(1000*got.MissRate)/10 > miss || math.Round(100*got.Cost)/100 > cost || got.OverBudget > 0 {
			t.Errorf("budget %d: got %+v, want a miss rate of %v%% and a cost of %v at most", budget, got, miss, cost)
		}
		if 100*got.ThreadKept < threadKept {
			t.Errorf("budget %d: %.3f%% of the thread kept, want at least %v%%", budget, 100*got.ThreadKept, threadKept)
		}
		if r := got.Recovery; !o.SkipRecovery && (r.ByRef < 1 || r.DistinctBySearch < 0.99) {
			t.Errorf("budget %d: recovery %+v", budget, *r)
		}
	}
}
