package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/wire"
)

// pingInterval is how long a client waits in silence while we ask the provider again.
var pingInterval = 5 * time.Second

// drainTimeout bounds the wait for a finished stream to end, which lets its connection be reused.
const drainTimeout = time.Second

// stream is the body of a streamed reply. It reads from the provider only as
// the client reads from it, so nothing is buffered.
type stream struct {
	*call
	relay   *wire.Relay
	ctx     context.Context
	cancel  context.CancelFunc
	pending []byte
	end     error       // follows pending
	asked   chan answer // set while we wait for the next round
	pinged  time.Time   // the last keepalive while output was held back

	mu       sync.Mutex // Close may come from another goroutine
	upstream io.ReadCloser
}

type answer struct {
	resp *http.Response
	err  error
}

func (c *call) stream(resp *http.Response, relay *wire.Relay) *http.Response {
	s := &stream{call: c, relay: relay, upstream: resp.Body, pinged: time.Now()}
	s.ctx, s.cancel = context.WithCancel(c.request.Context())
	s.begin(resp.Body)
	resp.Body, resp.ContentLength = s, -1
	resp.Header.Del("Content-Length")
	return resp
}

func (s *stream) begin(round io.Reader) {
	s.relay.HideUsage(s.exchange.AskedUsage())
	s.relay.Begin(round)
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		switch {
		case s.end != nil:
			return 0, s.end
		case s.asked != nil:
			s.await()
		default:
			s.advance()
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *stream) Close() error {
	s.cancel()
	if body := s.swap(nil); body != nil {
		return body.Close()
	}
	return nil
}

func (s *stream) swap(body io.ReadCloser) io.ReadCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, s.upstream = s.upstream, body
	return body
}

// advance takes the provider's next event.
func (s *stream) advance() {
	var err error
	s.pending, err = s.relay.Next()
	if err == nil {
		if s.relay.Waiting() && time.Since(s.pinged) >= pingInterval {
			s.pending, s.pinged = s.relay.Ping(), time.Now()
		}
		return
	}
	if !errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.fail(err)
		return
	}
	if body := s.swap(nil); body != nil {
		go drain(body)
	}
	round := s.relay.Round()
	notice := ""
	if round.Error == nil {
		step := s.receive(s.ctx, round)
		notice = step.Notice
		if step.Again {
			s.ask(s.nextBody(s.ctx))
			return
		}
	} else if refusal := s.format.Refusal(http.StatusOK, round.Error); refusal.Overflow && !s.relay.Relayed() {
		if body := s.exchange.Retry(s.ctx, refusal); body != nil {
			s.ask(body)
			return
		}
	}
	s.pending, s.end = s.relay.End(notice), io.EOF
	s.finish()
}

func drain(body io.ReadCloser) {
	timer := time.AfterFunc(drainTimeout, func() { body.Close() })
	_, _ = io.Copy(io.Discard, io.LimitReader(body, 1<<16))
	if timer.Stop() {
		body.Close()
	}
}

// fail tells the client that the reply is not whole.
func (s *stream) fail(err error) {
	// A cancellation may reach the provider's request before it reaches s.ctx.
	s.end = cmp.Or(s.request.Context().Err(), s.ctx.Err())
	if s.end == nil {
		s.transport.config.Logger.Warn("the provider's stream broke off", "session", s.exchange.Session(), "cause", err)
		s.pending = s.relay.Fail(http.StatusBadGateway, []byte("the provider's stream broke off: "+err.Error()))
		s.end = io.EOF
	}
}

func (s *stream) ask(body []byte) {
	asked := make(chan answer)
	s.asked = asked
	go func() {
		resp, err := s.send(s.ctx, body)
		select {
		case asked <- answer{resp, err}:
		case <-s.ctx.Done():
			if err == nil {
				resp.Body.Close()
			}
		}
	}()
}

// await starts the next round, or gives a keepalive if that is slow to come.
func (s *stream) await() {
	select {
	case <-time.After(pingInterval):
		s.pending = s.relay.Ping()
	case <-s.ctx.Done():
		s.end = s.ctx.Err()
	case a := <-s.asked:
		s.asked = nil
		switch {
		case a.err != nil:
			s.fail(a.err)
		case a.resp.StatusCode != http.StatusOK:
			body, _ := s.slurp(a.resp) // the status alone will do
			s.pending, s.end = s.relay.Fail(a.resp.StatusCode, body), io.EOF
		default:
			s.swap(a.resp.Body)
			s.begin(a.resp.Body)
		}
	}
}
