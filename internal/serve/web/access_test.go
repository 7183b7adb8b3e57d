package web

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
)

func TestSigningInAndOutOfATeamServer(t *testing.T) {
	s := newTeamSite(t)
	id := s.ingest(messages(1, "zebra"))
	jar, _ := cookiejar.New(nil) // it never fails
	browser := &http.Client{Jar: jar}
	for _, step := range []struct {
		path string
		form url.Values
		want string
	}{
		{"session?id=" + id, nil, `name="next" value="session?id=` + id},
		{"sign-in", url.Values{"token": {"revoked"}}, "has been revoked"},
		{"sign-in", url.Values{"token": {token}, "next": {"session?id=" + id}}, `id="session-id"`},
		{"", nil, "Signed in as <b>ann</b>"},
		{"?token=revoked", nil, "has been revoked"},
		{"", nil, "<h1>Sign in</h1>"},
		{"?token=bob-token", nil, "X-Unelide-Token"},
		{"sign-out", url.Values{}, "<h1>Sign in</h1>"},
	} {
		send := browser.Get
		if step.form != nil {
			send = func(address string) (*http.Response, error) { return browser.PostForm(address, step.form) }
		}
		response, err := send(s.url + step.path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), step.want) {
			t.Errorf("%q %v lacks %q", step.path, step.form, step.want)
		}
	}
}
