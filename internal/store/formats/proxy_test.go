package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

type conversation struct {
	Session, Path string
	Flags         []string
	Holds         []string // text of its records
	Sent, Next    string
}

// send proxies c's next request, and gives the status and the first body that
// reached the provider.
func (p program) send(t *testing.T, token string, c conversation) (status int, sent string) {
	t.Helper()
	provider := fakeprovider.New(fakeprovider.Config{})
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	// A higher budget never unfolds, and this one leaves no cause for a new fold.
	url, _ := testenv.Serve(t, p.binary, append(c.Flags, "--store", p.store, "--auth", "--upstream", upstream.URL, "--budget", "20000")...)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+c.Path, strings.NewReader(c.Next))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Unelide-Token", token)
	request.Header.Set("X-Unelide-Session", c.Session)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	must(t, err)
	if log := provider.Log(); len(log) > 0 {
		sent = string(log[0].Request.Body)
	}
	return response.StatusCode, sent
}

func (p program) viewsExtend(t *testing.T) {
	var conversations []conversation
	must(t, json.Unmarshal(p.file(t, "conversations.json"), &conversations))
	if len(conversations) == 0 {
		t.Fatal("the fixture has no conversations")
	}
	for _, c := range conversations {
		t.Run(c.Session, func(t *testing.T) {
			status, sent := p.send(t, p.Token, c)
			if want := strings.TrimSuffix(messages(c.Sent), "]") + ","; status != http.StatusOK || !strings.HasPrefix(messages(sent), want) {
				t.Errorf("got status %d and the view\n%s\nwant it to start with\n%s", status, messages(sent), want)
			}
			for _, text := range c.Holds {
				if !strings.Contains(sent, text) {
					t.Errorf("the view lacks %q", text)
				}
			}
			if strings.Contains(sent, p.Purged.Word) {
				t.Error("the view has the purged text")
			}
		})
	}
}

// messages gives the bytes of a request's list, in any API. Our tools'
// descriptions are not stored, and a later version may reword them.
func messages(body string) string {
	return gjson.Get(body, "messages").Raw + gjson.Get(body, "input").Raw
}

func saying(session, text string) conversation {
	return conversation{Session: session, Path: "/v1/chat/completions",
		Next: fmt.Sprintf(`{"model":"gpt-5","messages":[{"role":"user","content":%q}]}`, text)}
}

func (p program) onlyTheLiveTokenWorks(t *testing.T) {
	for token, want := range map[string]int{p.Token: http.StatusOK, p.Revoked: http.StatusUnauthorized} {
		if status, _ := p.send(t, token, saying("new", "Hello.")); status != want {
			t.Errorf("token %s: got status %d, want %d", token, status, want)
		}
	}
}

// erasedTextStaysAway brings the texts in new entries, which only a tombstone can stop.
func (p program) erasedTextStaysAway(t *testing.T) {
	if status, sent := p.send(t, p.Token, saying(p.Purged.Session, p.Purged.Text)); status != http.StatusOK || !strings.Contains(sent, "[purged]") {
		t.Errorf("got status %d and %s, want [purged] in place of the text", status, sent)
	}
	p.run(t, fmt.Appendf(nil, `{"type":"user","uuid":"new","parentUuid":null,"sessionId":%q,"message":{"role":"user","content":%q}}`+"\n",
		p.Expired.Session, p.Expired.Text), "import", "-")

	p.findsNothing(t, p.Purged.Word, "--owner", p.Owner)
	p.findsNothing(t, p.Expired.Word)
	export := p.export(t)
	for _, word := range []string{p.Purged.Word, p.Expired.Word} {
		if bytes.Contains(export, []byte(word)) {
			t.Errorf("%s is in the store again", word)
		}
	}
}
