package proxy

import (
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// sendOrRedial sends a request once more if it got not a byte of answer on a
// connection that had been used before. A server may close such a connection at
// any time, and llama.cpp does after every stream, just as a hidden round starts.
// net/http retries only the requests that it knows to be idempotent.
func sendOrRedial(base http.RoundTripper, req *http.Request, body []byte) (*http.Response, error) {
	var maybeStale atomic.Bool
	traced := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { maybeStale.Store(conn.Reused) },
		GotFirstResponseByte: func() { maybeStale.Store(false) },
	})
	resp, err := base.RoundTrip(withBody(req.WithContext(traced), body))
	if err == nil || !maybeStale.Load() || req.Context().Err() != nil {
		return resp, err
	}
	return base.RoundTrip(withBody(req.Clone(req.Context()), body))
}
