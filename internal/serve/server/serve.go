package server

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const maxHeaderBytes = 256 << 10

// Listeners says where to serve.
type Listeners struct {
	Clients     net.Listener
	Certificate *tls.Certificate // for Clients, or nil for plain HTTP
	Metrics     net.Listener     // nil to serve metrics to clients
}

// Serve serves until ctx is done or a listener fails. It then lets open requests
// finish and stores what they brought, as far as DrainTimeout allows.
func (s *Server) Serve(ctx context.Context, l Listeners) (err error) {
	failed := make(chan error, 2)
	if l.Metrics != nil {
		// It outlasts the other, so that the operator can watch the drain.
		back := s.httpServer(s.back())
		defer back.Close()
		go func() { failed <- back.Serve(l.Metrics) }()
	}
	front := s.httpServer(s.front(l.Metrics == nil))
	defer front.Close()
	if l.Certificate == nil {
		go func() { failed <- front.Serve(l.Clients) }()
	} else {
		front.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*l.Certificate}, MinVersion: tls.VersionTLS12}
		go func() { failed <- front.ServeTLS(l.Clients, "", "") }()
	}

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.draining.Store(true)
	if err == nil {
		time.Sleep(s.config.DrainDelay)
	}
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.config.DrainTimeout)
	defer cancel()
	if front.Shutdown(limit) != nil {
		s.log.Warn("cut off the requests that were still open")
	}
	s.engine.Drain(limit)
	return err
}

func (s *Server) httpServer(h http.Handler) *http.Server {
	return &http.Server{
		Handler:           h,
		ReadHeaderTimeout: s.config.HeaderTimeout,
		IdleTimeout:       s.config.IdleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
}
