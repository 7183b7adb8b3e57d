package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	secret = "ghp_" + "q7Rw2LxT9vKd4NbZ8mYc1HsF6gJp3AeU5oWi"
	markup = `</pre></title><img src=x onerror="window.ran=1"><script>window.ran=1</script>`

	token      = "ann-token"
	owner      = "ann"
	testBudget = 4000
)

// site is a viewer under a path prefix, as a host would mount it.
type site struct {
	*engine.Engine
	tb  testing.TB
	url string
}

func newSite(tb testing.TB, budget int) site {
	return newSiteAt(tb, filepath.Join(tb.TempDir(), "store.db"), Config{Settings: plan.Defaults(budget)})
}

func newTeamSite(tb testing.TB) site {
	return newSiteAt(tb, filepath.Join(tb.TempDir(), "store.db"), Config{Settings: plan.Defaults(testBudget), Team: true})
}

func newSiteAt(tb testing.TB, store string, c Config) site {
	e, err := engine.Open(tb.Context(), store)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { e.Close() })
	c.Authenticate = func(_ context.Context, token string) (string, bool) { return strings.CutSuffix(token, "-token") }
	server := httptest.NewServer(http.StripPrefix("/ui", Handler(e, c)))
	tb.Cleanup(server.Close)
	return site{e, tb, server.URL + "/ui/"}
}

// messages is a request and so many calls, in Anthropic's format. Every text holds extra.
func messages(calls int, extra string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `{"role":"user","content":%q}`, "Fix the build "+extra)
	for i := range calls {
		result := fmt.Sprintf("output of step%d %s\n%s", i, extra, strings.Repeat("compiled one more package\n", 30))
		fmt.Fprintf(&b, `,{"role":"assistant","content":[{"type":"tool_use","id":"c%d","name":"Bash","input":{"command":%q}}]}`,
			i, "make target"+strconv.Itoa(i)+" "+extra)
		fmt.Fprintf(&b, `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%d","is_error":%t,"content":%q}]}`, i, i == 2, result)
	}
	return b.String()
}

// ingest stores messages, and gives their session.
func (s site) ingest(messages string) string {
	s.tb.Helper()
	return s.ingestIn(transcript.Session{}, messages)
}

// ingestIn is ingest into a session that the test describes, unless its ID is empty.
func (s site) ingestIn(session transcript.Session, messages string) string {
	s.tb.Helper()
	t, err := source.Read("history.json", strings.NewReader(`{"model":"claude-test","messages":[`+messages+`]}`))
	if err != nil {
		s.tb.Fatal(err)
	}
	if session.ID != "" {
		for _, e := range t.Entries {
			e.Seal(session.ID, session.Leaf)
			session.Leaf = e.ID
		}
		t.Session = session
	}
	if _, err := s.Ingest(s.tb.Context(), owner, t); err != nil {
		s.tb.Fatal(err)
	}
	return t.Session.ID
}

func (s site) request(method, path, token string) (status int, header http.Header, body string) {
	s.tb.Helper()
	r, err := http.NewRequestWithContext(s.tb.Context(), method, s.url+path, nil)
	if err != nil {
		s.tb.Fatal(err)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.tb.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.tb.Fatal(err)
	}
	return response.StatusCode, response.Header, string(text)
}

// get gives a page, which must hold each of wants.
func (s site) get(path string, wants ...string) string {
	s.tb.Helper()
	status, _, body := s.request(http.MethodGet, path, token)
	if status != http.StatusOK {
		s.tb.Fatalf("%s: status %d, want 200:\n%s", path, status, body)
	}
	for _, want := range wants {
		if !strings.Contains(body, want) {
			s.tb.Errorf("%s lacks %q", path, want)
		}
	}
	return body
}

// simulate waits for a session's page to be finished.
func (s site) simulate(path string) {
	s.tb.Helper()
	for strings.Contains(s.get(path), "Simulating this session") {
		time.Sleep(time.Second)
	}
}
