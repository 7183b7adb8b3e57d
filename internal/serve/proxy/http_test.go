package proxy_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func compressed(t *testing.T, encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	default:
		w = orFail(zstd.NewWriter(&out))(t)
	}
	orFail(io.WriteString(w, text))(t)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// behind puts h in the provider's place.
func (r *rig) behind(h http.HandlerFunc) {
	r.back = httptest.NewServer(h)
	r.t.Cleanup(r.back.Close)
	r.restart()
}

func TestCompressedBodiesWork(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		a.try()
		want := r.last().Request.Body
		r.behind(func(w http.ResponseWriter, req *http.Request) {
			plain := httptest.NewRecorder()
			r.provider.ServeHTTP(plain, req)
			w.Header().Set("Content-Type", plain.Header().Get("Content-Type"))
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = io.WriteString(w, compressed(t, "gzip", plain.Body.String()))
		})
		for _, encoding := range []string{"gzip", "deflate", "zstd"} {
			a.header.Set("Content-Encoding", encoding)
			got := a.send(a.path(), compressed(t, encoding, a.body()))
			if len(got.ids) != 1 || !bytes.Equal(r.last().Request.Body, want) {
				t.Errorf("%s: got %d %.300s, want a call, in answer to the same view", encoding, got.status, got.raw)
			}
		}
		small := r.agent("small")
		small.tools = nil
		small.header.Set("Content-Encoding", "zstd")
		small.send(a.path(), compressed(t, "zstd", small.body()))
		r.wantIn("the encoding of a request that we left alone", r.last().Request.Header.Get("Content-Encoding"), "zstd")
		r.wantClean()
	})
}

func TestOversizedAndOverExpandingBodiesAreRefused(t *testing.T) {
	const limit = 64 << 10
	r := newRig(t, "chat", false, func(c *proxy.Config, _ *fake.Config) { c.MaxBodyBytes = limit })
	a := r.agent("s").say(strings.Repeat("a", 2*limit))
	for _, encoding := range []string{"identity", "gzip", "deflate", "zstd"} {
		body := a.body()
		if a.header.Set("Content-Encoding", encoding); encoding != "identity" {
			body = compressed(t, encoding, body)
		}
		if got := a.send(a.path(), body); got.status != http.StatusRequestEntityTooLarge || len(r.provider.Log()) > 0 {
			t.Errorf("%s: got %d %s, want 413 and nothing sent on", encoding, got.status, got.raw)
		}
	}
}

func TestErrorsComeBackWithTheirHeaders(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		for _, status := range []int{401, 429, 500, 529} {
			const body = `{"error": {"message":"rate limit"}}`
			r.will(gives(fake.Reply{Status: status, Body: body, Header: http.Header{"Retry-After": {"7"}}}))
			var got outcome
			log := r.during(func() { got = a.try() })
			if got.status != status || got.raw != body || got.header.Get("Retry-After") != "7" || len(log) != 1 {
				t.Errorf("got %d %v %s after %d requests, want the %d unchanged after one", got.status, got.header, got.raw, len(log), status)
			}
		}
		r.will(calls("", searchCall("zebra")), gives(fake.Reply{Status: http.StatusTooManyRequests}))
		if got := a.try(); r.streamed && !strings.Contains(got.failure, "rate_limit") || !r.streamed && got.status != http.StatusTooManyRequests {
			t.Errorf("got %d %s after a hidden round, want the rate limit", got.status, got.raw)
		}
	})
}

func TestABrokenReplyIsAnErrorAndIsNotRetried(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		text := strings.Repeat("Some words. ", 20)
		replies := []fake.Reply{{Text: text, CutAfter: 1}, {Text: text, CutAfter: 5}}
		if r.streamed {
			replies = append(replies, fake.Reply{Text: text, StreamError: "prompt is too long"})
		}
		a := r.agent("s").work(5)
		for _, broken := range replies {
			r.will(gives(broken))
			var got outcome
			log := r.during(func() { got = a.try() })
			if got.status == http.StatusOK && got.failure == "" || len(log) != 1 {
				t.Errorf("got %d %s after %d requests, want an error after one", got.status, got.raw, len(log))
			}
		}
	})
}

// llama.cpp closes a connection after a stream, though it has promised to keep it.
func TestARequestOnAConnectionThatWasClosedGoesAgain(t *testing.T) {
	r := newRig(t, "chat", false)
	var used sync.Map
	var dropped atomic.Int32
	var down atomic.Bool
	r.behind(func(w http.ResponseWriter, req *http.Request) {
		if _, again := used.LoadOrStore(req.RemoteAddr, true); again || down.Load() {
			dropped.Add(1)
			panic(http.ErrAbortHandler)
		}
		r.provider.ServeHTTP(w, req)
	})
	a := r.agent("s")
	a.recallsCleanly()
	if dropped.Load() == 0 {
		t.Fatal("no connection was used twice")
	}

	down.Store(true)
	a.try() // which uses up the last connection
	dropped.Store(0)
	if got := a.try(); got.status != http.StatusBadGateway || dropped.Load() != 1 {
		t.Errorf("got %d after %d tries on new connections, want 502 after one", got.status, dropped.Load())
	}
}

func TestASilentProviderIsAnError(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		r.behind(func(w http.ResponseWriter, req *http.Request) {
			_, _ = io.Copy(io.Discard, req.Body)
			if r.streamed {
				w.Header().Set("Content-Type", "text/event-stream")
				_ = http.NewResponseController(w).Flush()
			}
			<-req.Context().Done()
		})
		got := r.agent("s").try()
		if got.status == http.StatusOK && got.failure == "" {
			t.Errorf("got %d %s, want an error", got.status, got.raw)
		}
		r.wantIn("the error", got.raw, "sent nothing")
	}, func(c *proxy.Config, _ *fake.Config) { c.StallTimeout = 50 * time.Millisecond })
}

func TestEventsFlowAtOnceAndLeavingCancelsUpstream(t *testing.T) {
	for _, api := range []string{"anthropic", "chat", "responses"} {
		for _, before := range [][]move{nil, {calls("", searchCall("zebra"))}} {
			r := newRig(t, api, true)
			// The last reply stops partway, so only a cancellation can end its request.
			var latest atomic.Value
			upstream := func() context.Context { return latest.Load().(context.Context) }
			r.behind(func(w http.ResponseWriter, req *http.Request) {
				latest.Store(req.Context())
				r.provider.ServeHTTP(w, req)
			})
			r.will(append(before, gives(fake.Reply{Text: strings.Repeat("§", 2_000), Between: func(event int) {
				if event == 5 {
					<-upstream().Done()
				}
			}}))...)
			a := r.agent("s")
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			resp, err := a.post(ctx, a.path(), a.body())
			if err != nil {
				t.Fatal(err)
			}
			if _, err := bufio.NewReader(resp.Body).ReadString("§"[0]); err != nil {
				t.Errorf("%s: got %v, want text while the provider is still replying", api, err)
			}
			resp.Body.Close()
			select {
			case <-upstream().Done():
			case <-ctx.Done():
				t.Errorf("%s: the provider's request outlived the client's", api)
			}
			cancel()
			r.front.Close()
			r.wantClean()
		}
	}
}

func TestUnknownEventsAndFieldsPassUnchanged(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		sent := make(chan string, 1)
		r.behind(func(w http.ResponseWriter, req *http.Request) {
			plain := httptest.NewRecorder()
			r.provider.ServeHTTP(plain, req)
			body := strings.Replace(plain.Body.String(), `{"id"`, `{"novel": [1.0], "id"`, 1)
			if r.streamed {
				body = strings.Replace(body, "\n\n", "\n\n: a comment\n\nevent: novel\ndata: {\"type\":\"novel\"}\n\n", 1)
			}
			w.Header().Set("Content-Type", plain.Header().Get("Content-Type"))
			_, _ = io.WriteString(w, body)
			sent <- body
		})
		if got, want := r.agent("s").ask().raw, <-sent; got != want {
			t.Errorf("the client got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestAHiddenRoundIsFilledWithKeepalivesAndStoredBeforeTheEnd(t *testing.T) {
	proxy.HurryPings(t)
	for api, lastEvent := range map[string]string{"anthropic": "message_stop", "chat": "[DONE]", "responses": "response.completed"} {
		r := newRig(t, api, true)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		t.Cleanup(cancel)
		waiting, heardEnough := context.WithCancel(ctx)
		t.Cleanup(heardEnough)
		r.will(calls("", searchCall("zebra")), func(req *fake.Request) fake.Reply {
			<-waiting.Done()
			return says("Done.")(req)
		})
		a := r.agent("s")
		req := orFail(http.NewRequestWithContext(ctx, http.MethodPost, r.back.URL+a.path(), strings.NewReader(a.body())))(t)
		req.Header = a.header
		resp, err := r.transport.RoundTrip(req) // with no server between, nothing is read ahead
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(resp.Body)
		for n := 0; lines.Scan() && !strings.Contains(lines.Text(), lastEvent); n++ {
			if n == 200 { // far more than the first round has
				heardEnough()
			}
		}
		if got := orFail(r.engine.Store().Records(t.Context(), "", "s"))(t); len(got) != 1 || !strings.Contains(lines.Text(), lastEvent) {
			t.Errorf("%s: got %d records at %q, want keepalives, and then the hidden turns stored by %s", api, len(got), lines.Text(), lastEvent)
		}
		resp.Body.Close()
	}
}
