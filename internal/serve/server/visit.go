package server

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/text/textutil"
)

// visit is one request, and the writer of its response. A reply may take any
// time, so the client has no deadline but for each read and write.
type visit struct {
	http.ResponseWriter
	proxy.Visit

	control *http.ResponseController
	idle    time.Duration
	started time.Time
	body    *watchedBody // nil without one

	entered, admitted bool
	tokenID           string
	status            int
	refused           *refusal
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit {
	v, _ := ctx.Value(visitKey{}).(*visit)
	return v
}

func (s *Server) begin(w http.ResponseWriter, r *http.Request) (*visit, *http.Request) {
	v := &visit{ResponseWriter: w, control: http.NewResponseController(w), idle: s.config.IdleTimeout, started: time.Now()}
	r = r.WithContext(proxy.WithVisit(context.WithValue(r.Context(), visitKey{}, v), &v.Visit))
	if r.ContentLength != 0 {
		v.body = &watchedBody{ReadCloser: r.Body, visit: v}
		r.Body = v.body
	}
	return v, r
}

// end frees v's slots, and counts and logs it. The line holds nothing from a
// body, path or query.
func (s *Server) end(v *visit, route route, r *http.Request) {
	if v.body != nil {
		v.body.release()
	}
	s.leave(v)
	status, reason := cmp.Or(v.status, http.StatusOK), ""
	if v.refused != nil {
		reason = v.refused.reason
	} else if v.TooLarge {
		reason = tooLarge
	}
	s.metrics.observe(route.name, status, reason, &v.Visit)

	level := slog.LevelInfo
	if route.probe {
		level = slog.LevelDebug
	}
	if !s.log.Enabled(r.Context(), level) {
		return
	}
	line := []any{"route", route.name, "method", textutil.Clip(r.Method, 10), "status", status, "ms", millis(time.Since(v.started)), "client", r.RemoteAddr}
	if v.tokenID != "" {
		line = append(line, "owner", v.Owner, "token_id", v.tokenID)
	}
	if reason != "" {
		line = append(line, "refused", reason)
	}
	if spent := v.Spent; v.Session != "" {
		line = append(line, "session", v.Session, "added_ms", millis(v.Added), "tokens_in", spent.FullTokens, "tokens_sent", spent.SentTokens,
			"tokens_cached", spent.CachedTokens, "folds", spent.Folds, "recalls", spent.Recalls, "fallbacks", spent.Fallbacks)
	}
	s.log.Log(r.Context(), level, "request", line...)
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (v *visit) refuse(no *refusal) {
	v.refused = no
	if v.body != nil {
		// Or net/http would wait for the rest of the body before it sent this.
		v.Header().Set("Connection", "close")
	}
	no.write(v)
}

func (v *visit) WriteHeader(status int) {
	if v.status < http.StatusOK {
		v.status = status
	}
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) Write(p []byte) (int, error) {
	defer v.await(v.control.SetWriteDeadline)()
	return v.ResponseWriter.Write(p)
}

// FlushError is what an [http.ResponseController] calls.
func (v *visit) FlushError() error {
	defer v.await(v.control.SetWriteDeadline)()
	return v.control.Flush()
}

// await sets a deadline for the client, and gives the function that lifts it.
// Setting one fails only on a closed connection, where the next step fails too.
func (v *visit) await(set func(time.Time) error) (done func()) {
	if v.idle == 0 {
		return func() {}
	}
	_ = set(time.Now().Add(v.idle))
	return func() { _ = set(time.Time{}) }
}

// watchedBody fails when the client stops sending. The upstream's transport may
// go on reading it after the handler has returned and lost the connection.
type watchedBody struct {
	io.ReadCloser
	visit *visit

	mu   sync.Mutex
	done bool // the connection's deadline is no longer ours to set
}

func (b *watchedBody) Read(p []byte) (int, error) {
	lift := b.visit.await(b.setDeadline)
	n, err := b.ReadCloser.Read(p)
	if err == nil || err == io.EOF {
		lift()
	}
	if err != nil {
		b.mu.Lock()
		b.done = true
		b.mu.Unlock()
	}
	return n, err
}

func (b *watchedBody) setDeadline(t time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done {
		return nil
	}
	return b.visit.control.SetReadDeadline(t)
}

// release leaves a deadline on what is unread, which net/http goes on to discard.
func (b *watchedBody) release() {
	b.visit.await(b.setDeadline)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done = true
}
