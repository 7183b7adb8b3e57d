package unelide

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/testing/fakeprovider"
)

// longChat is a request of about 10,000 tokens.
func longChat() string {
	body := `{"model":"gpt-5.5","tools":[{"type":"function","function":{"name":"look"}}],"messages":[`
	for i := range 40 {
		body += fmt.Sprintf(`{"role":"user","content":"question %d"},{"role":"assistant","content":%q},`, i, strings.Repeat("word ", 200))
	}
	return body + `{"role":"user","content":"and now?"}]}`
}

// inProcess serves requests without a socket.
type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w.Result(), nil
}

func post(transport *Transport, body io.Reader) error {
	resp, err := (&http.Client{Transport: transport}).Post("http://provider.test/v1/chat/completions", "application/json", body)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// sendLongChat gives what the provider got.
func sendLongChat(t *testing.T, transport *Transport) *fakeprovider.Request {
	t.Helper()
	provider := fakeprovider.New(fakeprovider.Config{})
	transport.Store, transport.Base = openStore(t, filepath.Join(t.TempDir(), "store.db")), inProcess{provider}
	if err := post(transport, strings.NewReader(longChat())); err != nil || len(provider.Rejections()) > 0 {
		t.Fatalf("got the error %v and rejections %v, want none", err, provider.Rejections())
	}
	return provider.Log()[0].Request
}

func TestTransportFollowsItsFields(t *testing.T) {
	small := Options{Budget: 4000}
	type outcome struct {
		folded bool
		tools  int
	}
	for name, tc := range map[string]struct {
		transport *Transport
		want      outcome
	}{
		"defaults":    {&Transport{}, outcome{false, 3}},
		"Budget":      {&Transport{Options: small}, outcome{true, 3}},
		"Shadow":      {&Transport{Options: small, Shadow: true}, outcome{false, 1}},
		"CountTokens": {&Transport{Options: Options{CountTokens: func(s string) int { return 4 * len(s) }}}, outcome{true, 3}},
	} {
		sent := sendLongChat(t, tc.transport)
		if got := (outcome{strings.Contains(sent.Text(), "turns omitted]"), len(sent.Tools)}); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestTransportWithoutRecallToolsWarnsOnAFold(t *testing.T) {
	var log strings.Builder
	sent := sendLongChat(t, &Transport{NoRecallTools: true, Options: Options{Budget: 4000, Logger: slog.New(slog.NewTextHandler(&log, nil))}})
	if len(sent.Tools) != 1 || !strings.Contains(log.String(), "history_read") {
		t.Errorf("got the tools %v and the log %q, want one tool and a warning about history_read", sent.Tools, &log)
	}
}

func TestTransportStoresConcurrentFirstRequestsUnderItsSession(t *testing.T) {
	s := openStore(t, filepath.Join(t.TempDir(), "store.db"))
	transport := &Transport{Store: s, Base: inProcess{fakeprovider.New(fakeprovider.Config{})}, Session: "ticket"}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if err := post(transport, strings.NewReader(longChat())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	sessions, err := s.engine.Reader(store.Scope{All: true}).Sessions(t.Context())
	if err != nil || len(sessions) != 1 || sessions[0].ID != "ticket" {
		t.Errorf("got the sessions %+v, %v, want only ticket", sessions, err)
	}
}

type closeRecorder struct {
	io.Reader
	closed bool
}

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestTransportThatIsSetUpWronglySendsNothing(t *testing.T) {
	provider := fakeprovider.New(fakeprovider.Config{})
	for want, transport := range map[string]*Transport{
		"needs a Store": {},
		"from Open":     {Store: &Store{}},
		"budget":        {Store: openStore(t, filepath.Join(t.TempDir(), "store.db")), Options: Options{Budget: -5}},
	} {
		transport.Base = inProcess{provider}
		for range 2 {
			body := &closeRecorder{Reader: strings.NewReader(longChat())}
			if err := post(transport, body); err == nil || !strings.Contains(err.Error(), want) || !body.closed {
				t.Errorf("got the error %v and closed %t, want %q and the body closed", err, body.closed, want)
			}
		}
	}
	if got := len(provider.Log()); got != 0 {
		t.Errorf("got %d requests sent, want 0", got)
	}
}
