package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
)

// machine is a scratch home, with the store in its default place.
type machine struct {
	*testing.T
	home string
}

func newMachine(t *testing.T) machine {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "UNELIDE_") || strings.HasSuffix(name, "_HOME") || strings.HasSuffix(name, "_DIR") {
			t.Setenv(name, "")
		}
	}
	m := machine{t, t.TempDir()}
	for _, name := range []string{"HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"} {
		t.Setenv(name, m.home)
	}
	return m
}

func (m machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) write(name, text string, modified time.Time) {
	path := filepath.Join(m.home, name)
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(path, []byte(text), 0o600))
	m.check(os.Chtimes(path, modified, modified))
}

// transcribe writes Claude Code's own copy of a session.
func (m machine) transcribe(session string, at time.Time) {
	common := fmt.Sprintf(`"sessionId":%q,"cwd":%q,"timestamp":%q`, session, m.home, at.Format(time.RFC3339))
	m.write(".claude/projects/p/"+session+".jsonl",
		`{"type":"user","uuid":"u","parentUuid":null,`+common+`,"message":{"role":"user","content":"Hi."}}`+"\n"+
			`{"type":"assistant","uuid":"a","parentUuid":"u",`+common+`,"message":{"role":"assistant","content":[{"type":"text","text":"Hello."}]}}`+"\n", at)
}

// send puts each history through the proxy, as Claude Code.
func (m machine) send(session string, histories ...string) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"message","role":"assistant","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn",`+
			`"usage":{"input_tokens":250,"cache_read_input_tokens":750,"output_tokens":1}}`)
	}))
	defer upstream.Close()
	e, err := engine.Open(m.Context(), "")
	m.check(err)
	defer e.Close()
	transport := proxy.NewTransport(e, upstream.Client().Transport, proxy.Config{Settings: plan.Defaults(8000), Logger: slog.New(slog.DiscardHandler)})
	for _, messages := range histories {
		req, err := http.NewRequestWithContext(m.Context(), http.MethodPost, upstream.URL+"/v1/messages", strings.NewReader(
			`{"model":"m","max_tokens":9,"system":"Be PRIVATE.","tools":[{"name":"Bash","input_schema":{"type":"object"}}],"messages":[`+messages+`]}`))
		m.check(err)
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("X-Claude-Code-Session-Id", session)
		resp, err := transport.RoundTrip(req)
		m.check(err)
		_, err = io.Copy(io.Discard, resp.Body)
		m.check(err)
		resp.Body.Close()
	}
}

func allFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags, ^config.Group(0))
	return flags
}

func (m machine) examine(target string) Report {
	c, err := config.Load(allFlags())
	m.check(err)
	r, err := Examine(m.Context(), Options{Target: target, Folder: m.home, Config: c, Now: time.Now()})
	m.check(err)
	return r
}

const hello = `{"role":"user","content":"PRIVATE request"}`

func TestASessionCountsItsViewAndShowsNoContent(t *testing.T) {
	m := newMachine(t)
	histories := []string{hello}
	for i := range 21 {
		lines := 200
		if i == 20 {
			lines = 9000
		}
		histories = append(histories, histories[i]+fmt.Sprintf(
			`,{"role":"assistant","content":[{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":"PRIVATE"}}]},`+
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":%q}]}`, i, strings.Repeat("PRIVATE line\n", lines)))
	}
	m.send("long", histories...)
	r := m.examine("lo")
	h, text := r.History, r.Text(time.Now(), false)
	if got := r.Retention; got.Count == 0 || got.Count >= 21 || got.LargestChars > 4000 || got.Oversized != 0 || h.Spills != 1 || len(h.Folds) == 0 {
		t.Errorf("got %+v with %d spills and %d folds, want only the unfolded results, one of them a preview", got, h.Spills, len(h.Folds))
	}
	var kinds []Kind
	for _, p := range h.Breakdown {
		kinds = append(kinds, p.Kind)
	}
	if want := []Kind{Prompt, Tools, Index, User, Calls, Results}; !slices.Equal(kinds, want) || h.Tokens > h.Budget || h.FullTokens < 4*h.Budget {
		t.Errorf("got %v, %d tokens of %d; want %v within %d", kinds, h.Tokens, h.FullTokens, want, h.Budget)
	}
	if c := h.Cache; c.Share != 0.75 || len(c.Breaks) != len(h.Folds) {
		t.Errorf("got %+v, want a share of 0.75 and a break for each of %d folds", c, len(h.Folds))
	}
	data, err := json.Marshal(r)
	m.check(err)
	if all := text + string(data); strings.Contains(all, "PRIVATE") || strings.Contains(all, "null") {
		t.Errorf("the report holds content or a null:\n%s", all)
	}
}

func TestBypassingIsRecentSessionsThatDidNotComeThrough(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		proxied bool
		session string
		at      time.Time
		want    bool
	}{
		"never proxied":            {false, "other", now, false},
		"the same session":         {true, "through", now, false},
		"another session":          {true, "other", now, true},
		"another session long ago": {true, "other", now.Add(-recently - time.Hour), false},
		"resumed without us":       {true, "through", now.Add(time.Hour), true},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if c.proxied {
				m.send("through", hello)
			}
			m.transcribe(c.session, c.at)
			if r := m.examine(""); has(r.Findings, "bypass") != c.want || r.Setup.Clients[0].Bypassing != c.want {
				t.Errorf("got %+v and %v, want bypassing %v", r.Setup.Clients, r.Findings, c.want)
			}
		})
	}
}

func TestAClientsSettingsMayPointElsewhere(t *testing.T) {
	for file, settings := range map[string]string{
		".claude/settings.json":          "\ufeff{\"env\": {\"ANTHROPIC_BASE_URL\": %q}, // mine\r\n}",
		".codex/config.toml":             "model_provider = 'p'\n[model_providers.p]\nbase_url = %q",
		".qwen/settings.json":            `{"modelProviders":{"openai":[{"id":"a"},{"baseUrl":%q}]}}`,
		".config/opencode/opencode.json": `{"provider":{"anthropic":{"options":{"baseURL":%q}}}}`,
		".pi/agent/models.json":          `{"providers":{"anthropic":{"baseUrl":%q}}}`,
	} {
		for url, want := range map[string]string{"https://me:pw@gateway.example/key?k=v": "https://gateway.example", "http://localhost:7878/v1": "http://localhost:7878"} {
			m := newMachine(t)
			m.write(file, fmt.Sprintf(settings, url), time.Now())
			r := m.examine("")
			if got := r.Setup.Clients; len(got) != 1 || got[0].PointsAt != want || has(r.Findings, "points-elsewhere") != strings.Contains(url, "gateway") {
				t.Errorf("%s: got %+v and %v, want one client set to %s", file, got, r.Findings, want)
			}
		}
	}
}

func TestSettingsThatRunOverridesAreNoBypass(t *testing.T) {
	m := newMachine(t)
	m.write(".claude/settings.json", `{"env":{"ANTHROPIC_BASE_URL":"https://gateway.example"}}`, time.Now())
	m.send("through", hello)
	if got := m.examine("").Setup.Clients[0]; got.Bypassing {
		t.Errorf("got %+v, want no bypass", got)
	}
}

func TestAHistoryThatRestartsWithASummaryIsCompactingBehindUs(t *testing.T) {
	m := newMachine(t)
	m.send("s", hello, `{"role":"user","content":"This session is being continued from a previous conversation. So far…"}`)
	if r := m.examine("s"); !r.Setup.Clients[0].Compacting || len(r.Findings) != 1 || !has(r.Findings, "client-compacting") {
		t.Errorf("got %+v and %v, want one finding, of compacting", r.Setup.Clients, r.Findings)
	}
}

func TestWithoutAStoreTheDefaultIsTheLatestTranscriptHere(t *testing.T) {
	m := newMachine(t)
	m.transcribe("old", time.Now().Add(-time.Hour))
	m.transcribe("new", time.Now())
	r := m.examine("")
	if r.History == nil || r.History.Session != "new" || r.Setup.Store.Pending != 2 {
		t.Errorf("got %+v and %+v, want the session new, and 2 pending", r.History, r.Setup.Store)
	}
	if _, err := os.Stat(r.Setup.Store.Location); err == nil {
		t.Error("it created a store")
	}
}

func TestADamagedOrNewerStoreIsAFinding(t *testing.T) {
	const versionEnd = 63 // in SQLite's header
	for cause, spoil := range map[string]func([]byte) []byte{
		"damaged":       func(b []byte) []byte { return b[:len(b)/3] },
		"newer version": func(b []byte) []byte { b[versionEnd] = 99; return b },
	} {
		m := newMachine(t)
		m.send("s", hello)
		path := m.examine("s").Setup.Store.Location
		data, err := os.ReadFile(path)
		m.check(err)
		m.check(os.WriteFile(path, spoil(data), 0o600))
		m.check(os.RemoveAll(path + "-wal"))
		if r := m.examine("s"); r.Retention != nil || !has(r.Findings, "unreadable-store") || !strings.Contains(r.Findings[0].Text, cause) {
			t.Errorf("got %+v and %v, want no retention and a finding that says %q", r.Retention, r.Findings, cause)
		}
	}
}

func TestEverySettingIsReported(t *testing.T) {
	reported := newMachine(t).examine("").Setup.Settings
	allFlags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "config" && !slices.ContainsFunc(reported, func(s Setting) bool { return s.Name == f.Name }) {
			t.Errorf("the report lacks the setting %s", f.Name)
		}
	})
}

func TestNamesCannotControlTheTerminal(t *testing.T) {
	h := ofFile(plan.Spill{}, result("a\x1b[2J\nb", xs(60_000)))
	h.File = "f\x1b]0;title\a\nFindings"
	if text := (Report{History: &h, Findings: h.Findings}).Text(time.Now(), false); strings.ContainsAny(text, "\x1b\a") || strings.Count(text, "\nFindings") != 1 {
		t.Errorf("got %q, want no control characters and no forged heading", text)
	}
}
