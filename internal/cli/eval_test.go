package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestEvalSpendsOnlyWithConsent(t *testing.T) {
	const key = "made-up-key"
	t.Setenv("OPENAI_API_KEY", key)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, `{"choices":[{"message":{"role":"assistant","content":"UNKNOWN"}}],"usage":{"prompt_tokens":7}}`)
	}))
	defer server.Close()
	for _, c := range []struct {
		flags          string
		code, requests int
		want           string
	}{
		{"", 1, 0, "add --yes"},
		{"--yes", 0, 12, "Re-runs"},
		{"--yes --json", 0, 12, `"quiz":{"model":"m","policies":[{"policy":"full","asked":2,"correct":0,`},
	} {
		requests.Store(0)
		var out strings.Builder
		args := "eval ../../examples/session.jsonl --budget 5000 --questions 2 --model m --upstream " + server.URL + " " + c.flags
		code := Main(strings.Fields(args), strings.NewReader("y\n"), &out, &out)
		if code != c.code || int(requests.Load()) != c.requests {
			t.Errorf("%q: exit %d after %d requests, want %d after %d", c.flags, code, requests.Load(), c.code, c.requests)
		}
		if got := out.String(); !strings.Contains(got, c.want) || !strings.Contains(got, "expect about") || strings.Contains(got, key) {
			t.Errorf("%q: got %s\nwant an estimate, %q and no key", c.flags, got, c.want)
		}
	}
}
