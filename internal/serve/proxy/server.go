package proxy

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Handler forwards requests through t to upstream, with their paths appended to
// its own, and never anywhere else. Responses flow back as they arrive,
// redirects included. A nil log discards.
func Handler(upstream *url.URL, t http.RoundTripper, log *slog.Logger) http.Handler {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	reverse := &httputil.ReverseProxy{
		Transport:     t,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			// ReverseProxy has dropped the parameters that it cannot parse.
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			r.SetURL(upstream)
			// An upgraded connection would carry requests that we never see.
			r.Out.Header.Del("Upgrade")
			r.Out.Header.Del("Connection")
		},
		ModifyResponse: keepUploading,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			cause := causeWithoutCredentials(err, r)
			if r.Context().Err() == nil {
				log.Warn("no answer from the upstream", "host", upstream.Host, "cause", cause)
			}
			ServeError(w, http.StatusBadGateway, "no answer from "+upstream.Host+": "+cause)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect || r.URL.IsAbs() || !strings.HasPrefix(r.URL.Path, "/"):
			ServeError(w, http.StatusBadRequest, "this is not a forward proxy: use its address as the client's base URL")
		case climbsOut(r.URL.Path):
			ServeError(w, http.StatusBadRequest, "a path cannot hold ..")
		case strings.Contains(strings.ToLower(r.Header.Get("Upgrade")), "websocket"):
			// Codex falls back to HTTP at once on this status, and retries on others.
			ServeError(w, http.StatusUpgradeRequired, "WebSocket is not supported: use HTTP")
		default:
			r = watchUpload(r)
			reverse.ServeHTTP(w, r)
			finishUpload(w, r)
		}
	})
}

// climbsOut reports whether some server might read a part of path as "..".
func climbsOut(path string) bool {
	return slices.Contains(strings.FieldsFunc(path, func(c rune) bool { return c == '/' || c == '\\' || c == ';' }), "..")
}

// LocalOnly refuses a request whose Host or Origin is not a loopback name, so
// that a web page cannot use h, even by pointing its own name at this machine.
func LocalOnly(h http.Handler) http.Handler {
	foreign := func(origin string) bool {
		u, err := url.Parse(origin)
		return err != nil || !IsLoopback(u.Hostname())
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			ServeError(w, http.StatusForbidden, "the Host must be localhost or a loopback address")
		case slices.ContainsFunc(r.Header.Values("Origin"), foreign):
			ServeError(w, http.StatusForbidden, "the Origin must be localhost or a loopback address")
		default:
			h.ServeHTTP(w, r)
		}
	})
}

// IsLoopback reports whether host, which has no port, is localhost or a
// loopback address. It looks nothing up.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// causeWithoutCredentials words a failure to send r. An error can quote the URL
// or whatever the other side sent back, so r's own credentials are struck out.
func causeWithoutCredentials(err error, r *http.Request) string {
	const shortestCredential = 6
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	values := []string{r.URL.RawQuery}
	for name, list := range r.Header {
		name = strings.ToLower(name)
		if slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, func(s string) bool { return strings.Contains(name, s) }) {
			values = append(values, list...)
		}
	}
	cause := err.Error()
	for value := range strings.FieldsSeq(strings.Join(values, " ")) {
		if len(value) >= shortestCredential {
			cause = strings.ReplaceAll(cause, value, "…")
		}
	}
	return textutil.Clip(redact.Text(cause), 300)
}
