package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/doctor"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/serve/web"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// answer is what eval, doctor, stats and the viewer all say of a session.
type answer struct {
	requests, sent, cached, full, folds int
	cost                                string
}

func answerOf(r stats.Row) answer {
	return answer{r.Requests, r.SentTokens, r.CachedTokens, r.SentTokens + r.SavedTokens, r.Folds, stats.LessBy(r.SavedShare)}
}

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out, notes strings.Builder
	if code := Main(args, strings.NewReader(""), &out, &notes); code != 0 {
		t.Fatalf("%q: exit %d: %s", args, code, &notes)
	}
	return out.String()
}

func printedJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(printed(t, append(args, "--json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// inViewer reads a short session's figures from its page, whose chart has every request.
func inViewer(t *testing.T, store, session string, budget int) (a answer) {
	t.Helper()
	e, err := engine.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	anyone := func(context.Context, string) (string, bool) { return "", true }
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/session?token=t&id="+session, nil)
	request.Header.Set("X-Refresh", "1") // wait for the simulation, however long it takes
	page := httptest.NewRecorder()
	web.Handler(e, web.Config{Settings: plan.Defaults(budget), Authenticate: anyone}).ServeHTTP(page, request)
	after := func(label, end string) string {
		_, rest, _ := strings.Cut(page.Body.String(), label)
		text, _, _ := strings.Cut(rest, end)
		return text
	}
	for sample := range strings.FieldsSeq(after(`data-samples="`, `"`)) {
		var full, sent, cached int
		if _, err := fmt.Sscanf(sample, "%d,%d,%d,%d", &a.requests, &full, &sent, &cached); err != nil {
			t.Fatal(err)
		}
		a.full, a.sent, a.cached = a.full+full, a.sent+sent, a.cached+cached
	}
	a.folds, _ = strconv.Atoi(after("<dt>Folds</dt><dd>", "<"))
	a.cost = html.UnescapeString(after("<dt>Input cost</dt><dd>", "<"))
	return a
}

// agreed gives the one answer for a transcript, and fails if there are several.
func agreed(t *testing.T, file string, budget int) answer {
	t.Helper()
	store := filepath.Join(t.TempDir(), "store.db")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("UNELIDE_STORE", store)
	t.Setenv("UNELIDE_BUDGET", strconv.Itoa(budget))
	ofFile := printedJSON[doctor.Report](t, "doctor", file).History
	want := answerOf(ofFile.Savings[0].Row)

	printed(t, "import", file)
	report := printedJSON[eval.Report](t, "eval", "--quick", file)
	index := report.Of(eval.Index)
	answers := map[string]answer{
		"eval":                {report.Requests, index.SentTokens, index.CachedTokens, report.Of(eval.Full).SentTokens, index.Folds, stats.LessBy(1 - index.Cost)},
		"doctor of the store": answerOf(printedJSON[doctor.Report](t, "doctor", ofFile.Session).History.Savings[0].Row),
		"the viewer":          inViewer(t, store, ofFile.Session, budget),
		"stats":               {},
	}
	for _, row := range printedJSON[stats.Report](t, "stats", "--simulate", "--by", "session").Sections[0].Rows {
		if row.Name == ofFile.Session {
			answers["stats"] = answerOf(row)
		}
	}
	for who, got := range answers {
		if got != want {
			t.Errorf("%s: %s says %+v, and doctor of the file %+v", file, who, got, want)
		}
	}
	return want
}

// meteredRollout writes a Codex transcript that records its usage and compacts once.
func meteredRollout(t *testing.T) (file string, recorded int) {
	t.Helper()
	var b strings.Builder
	line := func(kind, payload string, args ...any) {
		fmt.Fprintf(&b, `{"type":%q,"payload":`+payload+"}\n", append([]any{kind}, args...)...)
	}
	const usage = `{"type":"token_count","info":{"last_token_usage":{"input_tokens":%d}}}`
	line("session_meta", `{"id":"metered"}`)
	line("response_item", `{"type":"message","role":"user","content":[{"type":"input_text","text":"Audit the service."}]}`)
	input := 9000
	for i := range 60 {
		if i == 45 {
			line("compacted", `{"message":"The audit is half done."}`)
			input = 11_000
		}
		line("response_item", `{"type":"function_call","call_id":"c%d","name":"fetch","arguments":"{}"}`, i)
		line("event_msg", usage, input)
		line("response_item", `{"type":"function_call_output","call_id":"c%d","output":%q}`, i, strings.Repeat("a long line ", 200))
		line("event_msg", usage, input) // as it does with its rate limits
		recorded, input = recorded+input, input+1000
	}
	file = filepath.Join(t.TempDir(), "rollout.jsonl")
	if err := os.WriteFile(file, []byte(b.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, recorded
}

func TestEvalDoctorStatsAndTheViewerGiveOneAnswer(t *testing.T) {
	if got := agreed(t, "../../examples/session.jsonl", 5000); got.folds == 0 {
		t.Errorf("without usage: got %+v, want a fold", got)
	}
	file, recorded := meteredRollout(t)
	if got := agreed(t, file, 25_000); got.folds == 0 || got.requests != 60 || math.Abs(float64(got.full)/float64(recorded)-1) > 0.01 {
		t.Errorf("with usage: got %+v, want a fold, 60 requests and the %d tokens that were recorded", got, recorded)
	}
}

func TestOneAnswerOnTheCorpus(t *testing.T) {
	files := testenv.LongSessions(t)
	for i := 0; i < len(files); i += 6 { // a few of each client
		agreed(t, files[i], plan.DefaultBudget)
	}
}
