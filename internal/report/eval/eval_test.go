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

func sessionsIn(t *testing.T, files []string) (sessions []*eval.Session) {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, session(t, file, string(text)))
	}
	return sessions
}

// The figures are deterministic, so the documented ones are the test.
func TestFiguresAreNoWorseThanDocumented(t *testing.T) {
	sessions := sessionsIn(t, testenv.PublishedSessions(t))
	doc, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "evaluation.md"))
	if err != nil {
		t.Fatal(err)
	}
	// Each budget has a table, whose row starts with blind edits, paged cost, miss rate and thread kept.
	rows := regexp.MustCompile(`(?m)^\| \*\*index\*\* \| ([\d.]+)% \| ([\d.]+) \| ([\d.]+)% \| ([\d.]+)% `).FindAllStringSubmatch(string(doc), -1)
	budgets := []int{44_000, 100_000}
	if len(rows) != len(budgets) {
		t.Fatalf("the docs have %d rows for index, want %d", len(rows), len(budgets))
	}
	for i, budget := range budgets {
		o := eval.Defaults(budget)
		o.Policies, o.SkipRecovery = []eval.Policy{eval.Index}, true
		got := run(t, o, sessions...).Of(eval.Index)
		documented := func(column int) float64 {
			figure, _ := strconv.ParseFloat(rows[i][column], 64)
			return figure
		}
		percent := func(share float64) float64 { return math.Round(1000*share) / 10 }
		if percent(got.BlindEdits) > documented(1) || math.Round(100*got.PagedCost)/100 > documented(2) ||
			percent(got.MissRate) > documented(3) || percent(got.ThreadKept) < documented(4) || got.OverBudget > 0 {
			t.Errorf("budget %d: got %+v, want nothing over the budget and no worse than %s", budget, got, rows[i][0])
		}
	}
}

func TestFoldedResultsOfTheCorpusCanBeHadBack(t *testing.T) {
	o := eval.Defaults(44_000)
	o.Policies = []eval.Policy{eval.Index}
	got := run(t, o, sessionsIn(t, testenv.LongSessions(t))...).Of(eval.Index).Recovery
	if got.ByRef < 1 || got.DistinctBySearch < 0.99 {
		t.Errorf("recovery %+v, want all by ref and 99%% of the distinct ones by search", *got)
	}
}
