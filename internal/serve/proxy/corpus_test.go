package proxy_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// A corpusAPI is a request without messages. Its client has the recall tools
// already, as eval assumes, and PROMPT stands for the rest of the fixed prompt.
type corpusAPI struct {
	api         transcript.API
	path, frame string
}

var corpusAPIs = []corpusAPI{
	{"anthropic", "/v1/messages", `{"model":"claude-opus-5-6","max_tokens":1024,"system":"PROMPT",
		"tools":[{"name":"history_search","input_schema":{}},{"name":"history_read","input_schema":{}}],"messages":[]}`},
	{"chat", "/v1/chat/completions", `{"model":"gpt-5.5",
		"tools":[{"type":"function","function":{"name":"history_search","description":"PROMPT"}},{"type":"function","function":{"name":"history_read"}}],"messages":[]}`},
	{"responses", "/v1/responses", `{"model":"gpt-5.5","store":false,"instructions":"PROMPT",
		"tools":[{"type":"function","name":"history_search"},{"type":"function","name":"history_read"}],"input":[]}`},
	{"converse", "/model/anthropic.claude-opus-5-6/converse", `{"system":[{"text":"PROMPT"}],"toolConfig":{"tools":[
		{"toolSpec":{"name":"history_search","inputSchema":{"json":{}}}},{"toolSpec":{"name":"history_read","inputSchema":{"json":{}}}}]},"messages":[]}`},
	{"gemini", "/v1beta/models/gemini-3-pro:generateContent", `{"systemInstruction":{"parts":[{"text":"PROMPT"}]},
		"tools":[{"functionDeclarations":[{"name":"history_search"},{"name":"history_read"}]}],"contents":[]}`},
}

var everySession = flag.Bool("every-session", false, "replay all the long sessions in every format")

func TestLongSessionsFareThroughTheProxyAsInEval(t *testing.T) {
	var sessions []*eval.Session
	for _, file := range testenv.LongSessions(t) {
		read, err := source.Read(file, bytes.NewReader(orFail(os.ReadFile(file))(t)))
		if err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, eval.NewSession(filepath.Base(file), read))
	}
	terms := eval.Defaults(44_000)
	terms.Policies, terms.SkipRecovery = []eval.Policy{eval.Index}, true
	report := orFail(eval.Run(t.Context(), sessions, terms))(t)
	want := report.Policies[1]

	for n, c := range corpusAPIs {
		t.Run(string(c.api), func(t *testing.T) {
			t.Parallel()
			scorer := eval.Scorer{Options: terms}
			// All of them in every format would take too much of CI's time.
			all := n == 0 || *everySession
			for i, s := range sessions {
				if all || i%(len(corpusAPIs)-1) == n-1 {
					c.replay(t, s, &scorer)
				}
			}
			if !all {
				return // a part of them shows that none is rejected, but has other figures
			}
			got := scorer.Figures()
			t.Logf("%d requests: miss rate %.2f%% and cost %.3f; eval has %.2f%% and %.3f", report.Requests, 100*got.MissRate, got.Cost, 100*want.MissRate, want.Cost)
			if math.Abs(got.MissRate-want.MissRate) > 0.002 || math.Abs(got.Cost-want.Cost) > 0.02 {
				t.Error("want a miss rate within 0.2 points of eval's, and a cost within 0.02")
			}
		})
	}
}

func orFail[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (c corpusAPI) replay(t *testing.T, s *eval.Session, scorer *eval.Scorer) {
	e := orFail(engine.Open(t.Context(), filepath.Join(t.TempDir(), "store.db")))(t)
	defer e.Close()
	upstream := &lastExchange{}
	transport := proxy.NewTransport(e, upstream, proxy.Config{
		Settings: scorer.Options.Settings,
		Counter:  &plan.Counter{Text: func(s string) int { return (textutil.Chars(s) + 3) / 4 }},
	})
	padding := 4*scorer.Options.FixedTokens - len(orFail(wire.Split(c.api, []byte(c.frame)))(t).Tools)
	frame := strings.TrimSuffix(strings.Replace(c.frame, "PROMPT", strings.Repeat("x", padding), 1), "]}")
	messages, lengths := c.history(t, s)
	body, written := []byte(frame), 0

	scorer.Add(s, func(n int) []transcript.Event {
		for ; written < lengths[n]; written++ {
			if written > 0 {
				body = append(body, ',')
			}
			body = append(body, messages[written]...)
		}
		req := orFail(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://provider.test"+c.path,
			io.MultiReader(bytes.NewReader(body), strings.NewReader("]}"))))(t)
		req.ContentLength = int64(len(body) + len("]}"))
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("X-Session-Id", s.Name)
		resp, err := transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		answer := orFail(io.ReadAll(resp.Body))(t)
		if upstream.rejection != nil || resp.StatusCode != http.StatusOK || !json.Valid(answer) {
			t.Fatalf("%s, request %d: got status %d and rejection %v, want 200 and none", s.Name, n, resp.StatusCode, upstream.rejection)
		}
		return eventsSent(upstream.request)
	})
}

// history writes a whole session once, and gives how many of its messages each
// request holds. Conversion joins and moves entries, so a request is found by
// how much the assistant has said.
func (c corpusAPI) history(t *testing.T, s *eval.Session) (messages [][]byte, lengths []int) {
	var view transcript.View
	said := []int{0} // before each entry
	for i, e := range s.Entries() {
		view, said = append(view, transcript.Item{Entry: e, Position: i}), append(said, said[i]+assistantWords(e))
	}
	body := orFail(wire.Convert(c.api, view, wire.Options{Client: true}))(t)
	messages = orFail(wire.Split(c.api, body))(t).Messages

	requests := s.Requests()
	lengths = make([]int, len(requests))
	words, replying := 0, false
	for i, m := range messages {
		e := orFail(wire.DecodeEvents(c.api, m))(t)
		if e.Role == transcript.Assistant && !replying {
			for n, entries := range requests {
				if said[entries] >= words {
					lengths[n] = i
				}
			}
		}
		words, replying = words+assistantWords(e), e.Role == transcript.Assistant
	}
	return messages, lengths
}

// assistantWords counts a call as one word.
func assistantWords(e *transcript.Entry) (n int) {
	for _, ev := range e.Events {
		if ev.Kind == transcript.Call {
			n++
		} else if ev.Kind == transcript.Message && e.Role == transcript.Assistant {
			n += len(strings.Fields(ev.Text))
		}
	}
	return n
}

// lastExchange is a provider that forgets: a log of every body would take gigabytes.
type lastExchange struct {
	request   *fakeprovider.Request
	rejection *fakeprovider.Error // the first, even if the proxy then recovered
}

func (l *lastExchange) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	provider, w := fakeprovider.New(fakeprovider.Config{}), httptest.NewRecorder()
	provider.ServeHTTP(w, r)
	exchange := provider.Log()[0]
	l.request = exchange.Request
	if l.rejection == nil {
		l.rejection = exchange.Rejection
	}
	return w.Result(), nil
}

func eventsSent(r *fakeprovider.Request) (events []transcript.Event) {
	for _, m := range r.Messages {
		for _, result := range m.Results {
			events = append(events, transcript.Event{Kind: transcript.Result, Text: result.Text})
		}
		if m.Text != "" {
			events = append(events, transcript.Event{Kind: transcript.Message, Text: m.Text})
		}
		for _, call := range m.Calls {
			events = append(events, transcript.Event{Kind: transcript.Call, Tool: call.Name, Text: call.Arguments})
		}
	}
	return events
}
