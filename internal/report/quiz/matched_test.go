package quiz

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

// deploying is a session in which the deployment fails.
func deploying(t *testing.T, day int) *eval.Session {
	t.Helper()
	read, err := source.Read("deploy", strings.NewReader(`[{"role":"user","content":"Deploy with `+secret+`"},
		{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make deploy"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","is_error":true,"content":"error: no rule `+secret+`"}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	s, when := &read.Session, time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC)
	s.ID, s.Agent, s.Repo, s.Started, s.Updated = fmt.Sprint(day), "a", "shop", when, when
	return eval.NewSession("deploy", read)
}

func TestMatchedRunCountsDeadEndsCallsAndTokens(t *testing.T) {
	if _, err := NewMatched(t.Context(), []*eval.Session{deploying(t, 1)}, 5); !errors.Is(err, ErrNoTasks) {
		t.Errorf("error %v for one session, want %v", err, ErrNoTasks)
	}
	m, err := NewMatched(t.Context(), []*eval.Session{deploying(t, 1), deploying(t, 2)}, 5)
	if err != nil {
		t.Fatal(err)
	}
	for _, api := range apis {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			raw, _ := io.ReadAll(r.Body)
			body := string(raw)
			if err := fakeprovider.Check(string(api), raw); err != nil || strings.Contains(body, secret) {
				t.Errorf("%s: a request is invalid (%v) or holds a secret", api, err)
			}
			tool, text := shell.Name, `{"command":"make  deploy"}`
			switch {
			case strings.Contains(body, "It failed"), strings.Contains(body, "not available"):
				tool, text = "", "Stopping."
			case strings.Contains(body, "failed_before"):
				text = `{"command":"./release"}`
			case strings.Contains(body, "history_evidence"):
				tool, text = "history_evidence", `{"query":"deploy","trigger":"handoff","command":"make deploy"}`
			}
			fmt.Fprint(w, reply(api, len(body), tool, text))
		}))
		p, _ := NewProvider(server.URL, "m", api)
		got, err := m.Run(t.Context(), p, func(int) {})
		server.Close()
		want := MatchedReport{
			Model: "m", Tasks: 1,
			Off: Arm{DeadEnds: 1, Calls: 1, Spent: Spent{20, 8, 4}},
			On:  Arm{Calls: 2, EvidenceCalls: 1, Unrecorded: 1, Spent: Spent{30, 12, 6}},
		}
		if err != nil || *got != want {
			t.Errorf("%s: got %+v, %v, want %+v", api, got, err, want)
		}
	}
}
