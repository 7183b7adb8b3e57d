// Package server is the HTTP front that `unelide serve` runs: the proxy, the
// tools and the viewer behind access tokens and limits, and what an operator
// needs to watch them. docs/deployment.md describes it.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/serve/proxy"
)

// storeTimeout bounds the wait for the store's word on whether to serve a request.
const storeTimeout = 5 * time.Second

// Config sets up a Server. A limit of zero is no limit.
type Config struct {
	Upstream *url.URL
	Proxy    proxy.Config          // its Logger is required, and is the server's too
	Prices   map[string]cost.Price // the operator's own, for the viewer

	// Auth demands an access token, which names the owner. Without it all is
	// Proxy.Owner's, and only the proxy is served, to clients that name loopback.
	Auth bool
	// ToolsToken opens /mcp to those who hold it, where there is no Auth.
	ToolsToken string

	MaxRequests, MaxOwnerRequests int
	MaxOwnerBytes                 int64
	HeaderTimeout, IdleTimeout    time.Duration
	DrainDelay, DrainTimeout      time.Duration
}

// Server keeps nothing that another replica on the same store would miss.
type Server struct {
	config    Config
	engine    *engine.Engine
	transport *proxy.Transport
	log       *slog.Logger
	metrics   *metrics
	open      slots
	draining  atomic.Bool

	proxy, tools, viewer http.Handler
}

// New gives a server over e, which the caller closes after Serve.
func New(e *engine.Engine, c Config) *Server {
	s := &Server{config: c, engine: e, log: c.Proxy.Logger, transport: proxy.NewTransport(e, nil, c.Proxy)}
	s.metrics = newMetrics(s.Stats)
	s.proxy = proxy.Handler(c.Upstream, s.transport, s.log)
	s.tools, s.viewer = s.newTools(), s.newViewer()
	return s
}

// Stats gives the proxy's totals so far.
func (s *Server) Stats() proxy.Stats { return s.transport.Stats() }

// A route is a kind of request. Its name stands in for the path in logs and
// metrics, since a path can hold anything.
type route struct {
	name  string
	serve func(*visit, *http.Request)
	probe bool // it answers however busy we are, and is logged only for debugging
}

// routeOf leaves the path as it came, which a ServeMux would clean.
func (s *Server) routeOf(path string) route {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); first {
	case "healthz":
		return route{name: first, serve: serveHealth, probe: true}
	case "readyz":
		return route{name: first, serve: s.serveReadiness, probe: true}
	case "metrics":
		return route{name: first, serve: s.serveMetrics}
	case "mcp":
		return route{name: first, serve: s.serveTools}
	case "ui":
		return route{name: first, serve: s.onlyWithAuth(s.serveViewer)}
	}
	return route{name: "proxy", serve: s.serveProxy}
}

// front is the handler for clients.
func (s *Server) front(withMetrics bool) http.Handler {
	return s.handler(func(path string) route {
		r := s.routeOf(path)
		if r.name == "metrics" && !withMetrics {
			r.serve = notFound("metrics are served at the address of --metrics-listen")
		}
		return r
	})
}

// back is the handler for the operator's own listener, which asks for no token.
func (s *Server) back() http.Handler {
	return s.handler(func(path string) route {
		switch r := s.routeOf(path); {
		case r.probe:
			return r
		case r.name == "metrics":
			return route{name: r.name, probe: true, serve: func(v *visit, r *http.Request) { s.metrics.handler.ServeHTTP(v, r) }}
		}
		return route{name: "metrics", probe: true, serve: notFound("this address serves only /metrics, /healthz and /readyz")}
	})
}

func (s *Server) handler(routeOf func(path string) route) http.Handler {
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route := routeOf(r.URL.Path)
		v, r := s.begin(w, r)
		// Deferred, since a stream that breaks ends its handler with a panic.
		defer s.end(v, route, r)
		if route.probe || s.enter(v) {
			route.serve(v, r)
		}
	})
	if s.config.Auth {
		return h
	}
	return proxy.LocalOnly(h)
}

func notFound(message string) func(*visit, *http.Request) {
	return func(v *visit, _ *http.Request) { proxy.ServeError(v, http.StatusNotFound, message) }
}

// onlyWithAuth guards a route that reads the log. Without tokens, any user of
// this machine could reach it.
func (s *Server) onlyWithAuth(serve func(*visit, *http.Request)) func(*visit, *http.Request) {
	if s.config.Auth {
		return serve
	}
	return notFound("/ui/ is served only with --auth; on your own machine, use `unelide ui`")
}

func (s *Server) serveProxy(v *visit, r *http.Request) {
	no := s.admit(r.Context(), v, r.Header.Get(proxy.TokenHeader))
	if no == nil && wouldForwardToken(r) {
		no = misplacedToken
	}
	if no == nil && proxy.Stores(r) {
		no = s.checkStorage(r.Context(), v.Owner)
	}
	if no != nil {
		v.refuse(no)
		return
	}
	s.proxy.ServeHTTP(v, r)
}

func (s *Server) serveMetrics(v *visit, r *http.Request) {
	if no := s.admit(r.Context(), v, ownToken(r)); no != nil {
		v.refuse(no)
		return
	}
	if s.config.Auth {
		proxy.ServeError(v, http.StatusForbidden, "metrics count all owners, so with --auth they are served only at the address of --metrics-listen")
		return
	}
	s.metrics.handler.ServeHTTP(v, r)
}

func serveHealth(v *visit, _ *http.Request) { _, _ = v.Write([]byte("ok\n")) }

func (s *Server) serveReadiness(v *visit, r *http.Request) {
	if s.draining.Load() {
		http.Error(v, "stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	if _, err := s.engine.Store().StoredBytes(ctx, ""); err != nil {
		s.log.Warn("not ready, as the store does not answer", "cause", err)
		http.Error(v, "the store does not answer", http.StatusServiceUnavailable)
		return
	}
	serveHealth(v, r)
}
