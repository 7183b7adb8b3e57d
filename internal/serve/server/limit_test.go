package server

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestOpenRequestsAreLimited(t *testing.T) {
	var release func()
	r := newRig(t, func(r *rig) { release, r.config.MaxRequests, r.config.MaxOwnerRequests = r.holdStreams(), 2, 1 })
	first := r.open(r.dev, chatPath, chat("one", true))
	defer first.Body.Close()
	refused := func(what string, got answer, status int, kind string) {
		t.Helper()
		if r.want(what, got, status, kind); got.header.Get("Retry-After") == "" {
			t.Errorf("%s: got %v, want Retry-After", what, got.header)
		}
	}
	refused("the owner's second", r.say(r.dev, "s", "two"), http.StatusTooManyRequests, "rate_limit_error")
	r.awaitOpen(1)
	refused("the owner's viewer", r.do(r.dev, "/ui/", ""), http.StatusTooManyRequests, "--max-owner-requests")
	r.awaitOpen(1)
	second := r.open(r.ops, chatPath, chat("one", true))
	refused("the server's third", r.say(r.grant("qa"), "s", "three"), http.StatusServiceUnavailable, "--max-requests")
	r.want("a probe", r.do("", "/readyz", ""), http.StatusOK)

	second.Body.Close() // a client that vanishes frees its slots too
	r.awaitOpen(1)
	r.want("after one has left", r.say(r.ops, "s", "two"), http.StatusOK)
	release()
	r.awaitOpen(0)
	r.want("after all", r.say(r.dev, "s", "two"), http.StatusOK)
}

func TestAFullOwnerCanOnlyRead(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.MaxOwnerBytes, r.config.Proxy.Settings.Mode = 2000, plan.Notes })
	var noise strings.Builder
	for range 200 {
		noise.WriteString(" " + rand.Text())
	}
	r.want("the request that fills it", r.say(r.dev, "s", "hello"+noise.String()), http.StatusOK)
	for route, got := range r.everyRoute(r.dev) {
		if route == "proxy" {
			r.want(route, got, http.StatusInsufficientStorage, "--max-owner-storage")
		} else {
			r.want(route, got, http.StatusOK)
		}
	}
	r.want("a note", r.tool(r.dev, "notes_write", `{"name":"a","text":"b"}`, `{"threadId":"s"}`), http.StatusOK, "--max-owner-storage")
	r.want("another owner", r.say(r.ops, "s", "hello"), http.StatusOK)
	must(r.engine.Store().PurgeSession(t.Context(), "dev", "s"))
	r.want("after a purge", r.say(r.dev, "next", "hello"), http.StatusOK)
}

func TestASilentClientIsDropped(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.config.HeaderTimeout, r.config.IdleTimeout = 300*time.Millisecond, 100*time.Millisecond
	})
	head := "POST " + chatPath + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
	for when, sent := range map[string]string{
		"in its headers":    head,
		"in its body":       head + "X-Unelide-Token: " + r.dev + "\r\n\r\n{",
		"in a refused body": head + "\r\n{",
		"between requests":  "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
	} {
		conn := must(net.Dial("tcp", r.address))
		_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
		fmt.Fprint(conn, sent)
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("%s: got %v, want the server to hang up", when, err)
		}
		conn.Close()
	}
	r.awaitOpen(0)
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.config.IdleTimeout = 200 * time.Millisecond
		r.reply = func(*fake.Request) fake.Reply {
			return fake.Reply{Status: http.StatusTeapot, Body: strings.Repeat("x", 32<<20)}
		}
	})
	res := r.open(r.dev, chatPath, chat("hello", false))
	defer res.Body.Close()
	r.awaitOpen(0)
	if n, err := io.Copy(io.Discard, res.Body); err == nil {
		t.Errorf("read all %d bytes, want a reply that visibly broke", n)
	}
}

func TestASlowProviderIsNotAnIdleClient(t *testing.T) {
	const idle = 400 * time.Millisecond
	for protocol, secure := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run(protocol, func(t *testing.T) {
			var release func()
			r := newRig(t, func(r *rig) { release, r.tls, r.config.IdleTimeout = r.holdStreams(), secure, idle })
			res := r.open(r.dev, chatPath, chat("hello", true))
			defer res.Body.Close()
			time.AfterFunc(2*idle, release)
			if got, err := io.ReadAll(res.Body); err != nil || !strings.HasSuffix(string(got), "[DONE]\n\n") || res.Proto != protocol {
				t.Errorf("got %s %q, %v, want the whole stream", res.Proto, got, err)
			}
		})
	}
}
