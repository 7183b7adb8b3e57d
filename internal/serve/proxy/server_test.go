package proxy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// frontOf starts an upstream and a proxy for it, whose upstream URL ends in suffix.
func frontOf(t *testing.T, suffix string, h http.HandlerFunc) *httptest.Server {
	t.Helper()
	back := httptest.NewServer(h)
	t.Cleanup(back.Close)
	u, err := url.Parse(back.URL + suffix)
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(LocalOnly(Handler(u, back.Client().Transport, nil)))
	t.Cleanup(front.Close)
	return front
}

// answerOf gives h's answer to a request written as on the wire.
func answerOf(t *testing.T, h http.Handler, head string) *httptest.ResponseRecorder {
	t.Helper()
	req, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head + "\n\n")))
	if err != nil {
		t.Fatal(err)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w
}

func TestServerAppendsThePathAndAddsNoHeaders(t *testing.T) {
	front := frontOf(t, "/base/?v=1", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		fmt.Fprint(w, r.RequestURI, " ", r.Header)
	})
	for target, want := range map[string]string{
		"/v1/messages?beta=true": "/base/v1/messages?v=1&beta=true",
		"/a%2Fb/c..d?x=1;y=%zz":  "/base/a%2Fb/c..d?v=1&x=1;y=%zz",
		"//other.invalid/x":      "/base//other.invalid/x?v=1",
	} {
		w := answerOf(t, front.Config.Handler, "GET "+target+" HTTP/1.1\nHost: localhost\nX-Api-Key: k\nConnection: Upgrade\nUpgrade: h2c")
		want += " map[X-Api-Key:[k]]"
		if w.Body.String() != want {
			t.Errorf("%s: the upstream got %q, want %q", target, w.Body, want)
		}
	}
}

func TestServerAnswersSomeRequestsItself(t *testing.T) {
	front := frontOf(t, "/base", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	const get, local = "GET /v1/models HTTP/1.1\nHost: ", " HTTP/1.1\nHost: localhost"
	own := front.Listener.Addr().String()
	for head, want := range map[string]int{
		"GET " + front.URL + "/x" + local:                      400,
		"CONNECT " + own + local:                               400,
		"OPTIONS *" + local:                                    400,
		"GET /../x" + local:                                    400,
		"GET /a/%2e%2E/x" + local:                              400,
		"GET /a%2f..%5cx" + local:                              400,
		get + own + "\nUpgrade: WebSocket":                     426,
		get + own:                                              418,
		get + "[::1]:1":                                        418,
		get + "LocalHost:1\nOrigin: http://127.0.0.1:2":        418,
		get + "site.invalid":                                   403,
		get + "localhost.site.invalid":                         403,
		get + own + "\nOrigin: https://127.0.0.1.site.invalid": 403,
		get + own + "\nOrigin: null":                           403,
		"GET /v1/models HTTP/1.0":                              403,
	} {
		if got := answerOf(t, front.Config.Handler, head).Code; got != want {
			t.Errorf("%q: status %d, want %d", head, got, want)
		}
	}
}

func TestServerHandsBackRedirects(t *testing.T) {
	front := frontOf(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}
	})
	w := answerOf(t, front.Config.Handler, "GET /x HTTP/1.1\nHost: localhost")
	if w.Code != http.StatusTemporaryRedirect || w.Header().Get("Location") != "/moved" {
		t.Errorf("got %d %v, want the redirect", w.Code, w.Header())
	}
}

func TestServerFlushesAtOnceAndCancelsUpstream(t *testing.T) {
	front := frontOf(t, "", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
		case <-time.After(10 * time.Second):
			t.Error("the upstream's request is still open")
		}
	})
	res, err := front.Client().Get(front.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if line, err := bufio.NewReader(res.Body).ReadString('\n'); line != "first\n" {
		t.Errorf("got %q, %v, want the first line", line, err)
	}
}

func TestServerPassesOnAnAnswerThatBeginsBeforeTheBodyEnds(t *testing.T) {
	front := frontOf(t, "", func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if err := errors.Join(control.EnableFullDuplex(), control.Flush()); err != nil {
			t.Error(err)
		}
		_, _ = io.Copy(w, r.Body) // the client checks what arrived
	})
	body, upload := io.Pipe()
	late := time.AfterFunc(5*time.Second, func() { upload.CloseWithError(errors.New("no answer while the body was open")) })
	defer late.Stop()
	res, err := front.Client().Post(front.URL+"/v1/files", "text/plain", io.MultiReader(strings.NewReader("At first, "), body))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	fmt.Fprint(upload, "then the rest")
	upload.Close()
	if got, err := io.ReadAll(res.Body); string(got) != "At first, then the rest" {
		t.Errorf("got %q, %v, want the whole body back", got, err)
	}
}

func TestServerKeepsTheConnectionAfterAWholeBody(t *testing.T) {
	front := frontOf(t, "", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for _, body := range []string{"", "whole"} {
		res, err := front.Client().Post(front.URL, "text/plain", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		if res.Body.Close(); res.Close {
			t.Errorf("the connection was closed after the body %q", body)
		}
	}
}

// quotingTransport fails with an error that repeats the request.
type quotingTransport struct{}

func (quotingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, &url.Error{Op: "Post", URL: r.URL.String(), Err: fmt.Errorf("%w after %v", io.ErrUnexpectedEOF, r.Header)}
}

func TestServerReportsAFailureWithoutCredentials(t *testing.T) {
	var log bytes.Buffer
	upstream := &url.URL{Scheme: "https", Host: "provider.invalid", Path: "/private-path"}
	h := Handler(upstream, quotingTransport{}, slog.New(slog.NewTextHandler(&log, nil)))
	w := answerOf(t, h, "POST /v1/messages?k=private1 HTTP/1.1\nHost: localhost\nAuthorization: Bearer private2\nX-Api-Key: private3")

	var body struct {
		Type  string
		Error struct{ Type, Message string }
	}
	if err := json.Unmarshal(w.Body.Bytes(), &body); err != nil || w.Code != http.StatusBadGateway || body.Type != "error" || body.Error.Type != "api_error" {
		t.Errorf("got %d %s, want a 502 api_error", w.Code, w.Body)
	}
	for _, text := range []string{body.Error.Message, log.String()} {
		if strings.Contains(text, "private") || !strings.Contains(text, "unexpected EOF") || !strings.Contains(text, upstream.Host) {
			t.Errorf("got %q, want the host and cause, and nothing private", text)
		}
	}
}
