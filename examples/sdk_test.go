package examples

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

const (
	task     = "Read every page, then give me the gate code."
	toolName = "read_page"
	apiKey   = "made-up"
	gateCode = "opens with seven green lanterns"
	pages    = 30
	budget   = 6000
)

// An agent runs the task on one SDK, with a loop that knows nothing of Unelide,
// and gives the model's last words.
type agent func(t *testing.T, j *job) string

// job is what an agent needs: where the model is, and its one tool.
type job struct {
	url      string
	client   *http.Client
	streamed bool
	read     int
}

func (j *job) callTool(t *testing.T, name, arguments string) string {
	t.Helper()
	if j.read++; name != toolName || arguments != pageArguments(j.read) {
		t.Fatalf("the agent got the call %s %s, want %s %s", name, arguments, toolName, pageArguments(j.read))
	}
	filler := strings.Repeat(fmt.Sprintf("nothing of note stands on this line of page %d\n", j.read), 25)
	if j.read == 2 {
		return filler + "the portcullis " + gateCode + "\n" + filler
	}
	return filler + filler
}

func pageArguments(n int) string { return fmt.Sprintf(`{"page":%d}`, n) }

// model reads the pages in order. Two thirds of the way through, when the gate
// code has long been folded, it searches for it; later requests replay that
// hidden round. It searches once more before it answers.
type model struct {
	t        *testing.T
	asked    int
	searched bool // in its last reply
	found    []string
}

func (m *model) reply(r *fakeprovider.Request) fakeprovider.Reply {
	switch {
	case m.searched:
		m.searched = false
		var answer string
		for _, result := range r.Messages[len(r.Messages)-1].Results {
			answer += result.Text
		}
		m.found = append(m.found, regexp.MustCompile(`opens with \w+ \w+ \w+`).FindString(answer))
	case m.asked == 2*pages/3 && strings.Contains(r.Text(), gateCode):
		m.t.Error("the gate code is still in view, want it folded before the search")
	case m.asked == 2*pages/3, m.asked == pages:
		m.searched = true
		return fakeprovider.Reply{Calls: []fakeprovider.Call{{Name: "history_search", Arguments: `{"query":"portcullis"}`}}}
	}
	if m.asked == pages {
		return fakeprovider.Reply{Text: strings.Join(m.found, "; ")}
	}
	m.asked++
	return fakeprovider.Reply{Text: "Next page.", Calls: []fakeprovider.Call{{Name: toolName, Arguments: pageArguments(m.asked)}}}
}

func TestOfficialSDKsWorkAcrossFoldsAndRecall(t *testing.T) {
	for name, run := range map[string]agent{"anthropic": anthropicAgent, "chat": chatAgent, "responses": responsesAgent, "gemini": geminiAgent} {
		for _, streamed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/streamed=%t", name, streamed), func(t *testing.T) {
				provider := fakeprovider.New(fakeprovider.Config{Reply: (&model{t: t}).reply, Key: apiKey, ContextTokens: budget})
				server := httptest.NewServer(provider)
				defer server.Close()
				store, err := unelide.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
				if err != nil {
					t.Fatal(err)
				}
				defer store.Close()
				transport := &unelide.Transport{Store: store, Options: unelide.Options{Budget: budget}}

				j := &job{url: server.URL, client: &http.Client{Transport: transport}, streamed: streamed}
				if got, want := run(t, j), gateCode+"; "+gateCode; got != want || j.read != pages {
					t.Errorf("got the answer %q after %d pages, want %q after %d", got, j.read, want, pages)
				}
				checkRequests(t, provider.Log(), streamed)
			})
		}
	}
}

func checkRequests(t *testing.T, log []fakeprovider.Exchange, streamed bool) {
	t.Helper()
	marker, markers := regexp.MustCompile(`\[earlier \d+ turns omitted\]`), map[string]bool{}
	for i, x := range log {
		if x.Rejection != nil {
			t.Fatalf("request %d was rejected: %v", i+1, x.Rejection)
		}
		if x.Request.Stream != streamed {
			t.Errorf("request %d: got stream %t, want %t", i+1, x.Request.Stream, streamed)
		}
		if m := marker.FindString(x.Request.Text()); m != "" {
			markers[m] = true
		}
	}
	const searches, answers = 2, 1
	if want := pages + searches + answers; len(log) != want || len(markers) < 3 {
		t.Errorf("got %d requests and %d folds, want %d and at least 3", len(log), len(markers), want)
	}
}
