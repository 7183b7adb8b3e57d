package server

import (
	"context"
	"crypto/tls"
	"net/http"

	"github.com/unelide/unelide/internal/serve/web"
)

func (s *Server) newViewer() http.Handler {
	authenticate := func(ctx context.Context, token string) (string, bool) {
		v := visitOf(ctx)
		if !v.admitted {
			v.refused = s.admit(ctx, v, token)
		}
		return v.Owner, v.admitted
	}
	return http.StripPrefix("/ui", web.Handler(s.engine, web.Config{
		Settings: s.config.Proxy.Settings, Prices: s.config.Prices, Authenticate: authenticate, Team: true,
	}))
}

func (s *Server) serveViewer(v *visit, r *http.Request) {
	if r.URL.Path == "/ui" {
		// Relative, as a proxy in front may have added a prefix.
		to := *r.URL
		to.Scheme, to.Host, to.Path, to.RawPath = "", "", "ui/", ""
		v.Header().Set("Location", to.String())
		v.WriteHeader(http.StatusFound)
		return
	}
	r = r.Clone(r.Context())
	if token := ownToken(r); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	if r.TLS == nil && r.Header.Get("X-Forwarded-Proto") == "https" {
		// Anyone may claim this: all it does is make the viewer's cookie Secure.
		r.TLS = &tls.ConnectionState{}
	}
	s.viewer.ServeHTTP(&viewerWriter{visit: v}, r)
}

// viewerWriter gives the real refusal where the viewer, which is told only yes
// or no, would blame the token.
type viewerWriter struct {
	*visit
	replaced bool
}

func (w *viewerWriter) WriteHeader(status int) {
	if status == http.StatusUnauthorized && w.refused == nil {
		w.refused = noToken
	}
	w.replaced = w.refused != nil && w.refused.status != status
	if w.replaced {
		w.Header().Del("Set-Cookie") // a busy server signs nobody out
		w.refuse(w.refused)
		return
	}
	w.visit.WriteHeader(status)
}

func (w *viewerWriter) Write(p []byte) (int, error) {
	if w.replaced {
		return len(p), nil
	}
	return w.visit.Write(p)
}
