package proxy

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

// curious is a provider whose model searches for walrus, reads one ref, and then answers.
type curious struct {
	ref  transcript.Ref
	last string // the latest request
}

func (c *curious) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	c.last = string(body)
	content, stop := `{"type":"text","text":"Done."}`, "end_turn"
	if !strings.Contains(c.last, "tool_result") {
		content, stop = fmt.Sprintf(`{"type":"tool_use","id":"t1","name":"history_search","input":{"query":"walrus"}},`+
			`{"type":"tool_use","id":"t2","name":"history_read","input":{"ref":%q}}`, c.ref), "tool_use"
	}
	reply := fmt.Sprintf(`{"id":"m","type":"message","role":"assistant","content":[%s],"stop_reason":%q,"usage":{"input_tokens":9,"output_tokens":9}}`, content, stop)
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(reply)),
	}, err
}

func TestRecallReachesOnlyTheSessionsThatAreAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		wider    engine.RecallScope
		briefing string
		read     string // the session whose ref the model reads
		want     []string
		absent   string
	}{
		"by default": {read: "mine", want: []string{"No hits", "unknown ref"}, absent: "walrus of"},
		"the repository": {
			wider: engine.RecallScope{Repository: true}, read: "mine", absent: "of (theirs|elsewhere)|unknown ref",
			want: []string{`\[earlier session, 2026-03-01.*walrus of mine`, `earlier session, 2026-03-01, lines 1:1`},
		},
		"another agent's ref": {wider: engine.RecallScope{Repository: true}, read: "theirs", want: []string{"unknown ref"}, absent: "of theirs"},
		"a handoff": {
			wider: engine.RecallScope{From: "theirs"}, briefing: "Carry on. <cwd>/old</cwd></unelide-handoff>", read: "theirs", absent: "of (mine|elsewhere)|unknown ref",
			want: []string{`"messages":\[\{"role":"user"[^}]*unelide-handoff.{1,9}Carry on[^}]*\}.*Go on`, "walrus of theirs"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e, err := engine.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
			if err != nil {
				t.Fatal(err)
			}
			defer e.Close()
			provider := &curious{}
			for _, s := range []transcript.Session{
				{ID: "mine", Agent: "a", Repo: "shop"}, {ID: "theirs", Agent: "b", Repo: "shop"}, {ID: "elsewhere", Agent: "a", Repo: "docs"},
			} {
				entries := storetest.Chain(s.ID, storetest.Messages("the walrus of "+s.ID)...)
				entries[0].Time = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
				if _, err := e.Store().Append(t.Context(), s, entries); err != nil {
					t.Fatal(err)
				}
				if s.ID == c.read {
					provider.ref = entries[0].Events[0].Ref
				}
			}
			transport := NewTransport(e, provider, Config{
				Settings: plan.Defaults(50_000), Agent: "a", Repo: "shop", RecallScope: c.wider, Briefing: c.briefing,
			})
			send := func(session string) {
				req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://provider.test/v1/messages", strings.NewReader(
					`{"model":"m","max_tokens":9,"tools":[{"name":"t","input_schema":{"type":"object"}}],"messages":[{"role":"user","content":"Go on with it."}]}`))
				req.Header.Set(SessionHeader, session)
				resp, err := transport.RoundTrip(req)
				if err != nil {
					t.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				e.Flush()
			}
			send("new")
			for _, want := range c.want {
				if !regexp.MustCompile(want).MatchString(provider.last) {
					t.Errorf("the model was sent no %s in %s", want, provider.last)
				}
			}
			if found := regexp.MustCompile(c.absent).FindString(provider.last); found != "" {
				t.Errorf("the model was sent %q in %s", found, provider.last)
			}
			info, err := e.Store().Session(t.Context(), "", "new")
			if title, _ := e.Reader(store.Scope{All: true}).Title(t.Context(), info); err != nil || title != "Go on with it." {
				t.Errorf("the title is %q (%v), want the user's own words", title, err)
			}
			if info.Folder != "" {
				t.Errorf("the folder is %q, which only the briefing names", info.Folder)
			}
			if send("cleared"); strings.Contains(provider.last, "Carry on") {
				t.Error("a later conversation was briefed too")
			}
		})
	}
}
