// Package web is the viewer: read-only pages that show what a model was sent
// beside what really happened.
//
// Every page lies directly under the root and links by relative URLs, so the
// handler works behind [http.StripPrefix].
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"net/http"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

//go:embed static templates
var files embed.FS

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Authenticator gives the owner whose sessions a token may read.
type Authenticator func(ctx context.Context, token string) (owner string, ok bool)

type viewer struct {
	engine       *engine.Engine
	settings     plan.Settings
	authenticate Authenticator
	templates    *template.Template
	cache        cache
	simulating   chan struct{} // holds one value for each long simulation that runs
}

// Handler serves the viewer. It simulates sessions that never went through the
// proxy under settings. A token comes as the parameter "token", which it keeps
// in a cookie, or as a bearer token. The caller checks Host.
func Handler(e *engine.Engine, settings plan.Settings, authenticate Authenticator) http.Handler {
	v := &viewer{
		engine: e, settings: settings, authenticate: authenticate, simulating: make(chan struct{}, simulations),
		templates: template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html")),
	}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /{$}", v.serve(v.list))
	mux.Handle("GET /session", v.serve(v.session))
	mux.Handle("GET /event", v.serve(v.event))
	mux.Handle("GET /search", v.serve(v.search))
	mux.HandleFunc("GET /version", v.version)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", securityPolicy)
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// visit is a request from a known owner.
type visit struct {
	owner      string
	query      query
	background bool // the script is refreshing a page, so nobody waits for it
}

// page is a template with its data.
type page struct {
	Template, Title string
	Data            any

	// The script asks Watch for a version, and refreshes the page when that is
	// not Version.
	Watch, Version string
}

type problem struct{ Heading, Advice string }

func (v *viewer) serve(build func(context.Context, visit) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		owner, ok := v.owner(w, r)
		if !ok {
			v.refuse(w, http.StatusUnauthorized, "This page needs its token",
				"Open the whole URL that the viewer printed when it started, with its token.")
			return
		}
		q := r.URL.Query()
		q.Del("token")
		p, err := build(r.Context(), visit{owner, query(q), r.Header.Get("X-Refresh") != ""})
		if err != nil {
			status, heading := classify(err)
			v.refuse(w, status, heading, clean(err.Error()))
			return
		}
		v.render(w, http.StatusOK, p)
	}
}

func classify(err error) (status int, heading string) {
	switch {
	case errors.Is(err, transcript.ErrNotFound):
		return http.StatusNotFound, "That is not in this store"
	case errors.Is(err, transcript.ErrExpired):
		return http.StatusGone, "That has expired"
	case errors.Is(err, transcript.ErrPurged):
		return http.StatusGone, "That was purged"
	case errors.Is(err, recall.ErrInvalid), errors.Is(err, recall.ErrMalformedRef), errors.Is(err, recall.ErrAmbiguous):
		return http.StatusBadRequest, "Something in the address is wrong"
	}
	return http.StatusInternalServerError, "The store could not be read"
}

func (v *viewer) owner(w http.ResponseWriter, r *http.Request) (string, bool) {
	// Cookies ignore ports, so two viewers on one machine need different names.
	name := fmt.Sprintf("unelide-%08x", crc32.ChecksumIEEE([]byte(r.Host)))
	if token := r.URL.Query().Get("token"); token != "" {
		if owner, ok := v.authenticate(r.Context(), token); ok {
			// With no Path, the browser keeps it to the prefix that we are under.
			http.SetCookie(w, &http.Cookie{Name: name, Value: token, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil})
			return owner, true
		}
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return v.authenticate(r.Context(), token)
	}
	if cookie, err := r.Cookie(name); err == nil && cookie.Value != "" {
		return v.authenticate(r.Context(), cookie.Value)
	}
	return "", false
}

// version answers with a word that changes when the named session does, or
// with no name, when any does.
func (v *viewer) version(w http.ResponseWriter, r *http.Request) {
	owner, ok := v.owner(w, r)
	if !ok {
		http.Error(w, "no valid token", http.StatusUnauthorized)
		return
	}
	var version string
	var err error
	if id := r.URL.Query().Get("id"); id != "" {
		version, _, err = v.sessionVersion(r.Context(), owner, id)
	} else {
		var all []store.SessionInfo
		all, err = v.reader(owner).Sessions(r.Context())
		version = versionOf(all...)
	}
	if err != nil {
		version = "unreadable" // so that the page is refreshed, and says why
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, version)
}

func (v *viewer) reader(owner string) recall.Reader {
	return v.engine.Reader(store.Scope{Owner: owner, All: true})
}

func (v *viewer) refuse(w http.ResponseWriter, status int, heading, advice string) {
	v.render(w, status, page{Template: "problem", Title: heading, Data: problem{heading, advice}})
}

func (v *viewer) render(w http.ResponseWriter, status int, p page) {
	var b bytes.Buffer
	err := errors.Join(
		v.templates.ExecuteTemplate(&b, "top", p),
		v.templates.ExecuteTemplate(&b, p.Template, p.Data),
		v.templates.ExecuteTemplate(&b, "bottom", p))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = b.WriteTo(w)
}
