// Package web is the viewer: read-only pages that show what a model was sent
// beside what really happened.
//
// Every page lies directly under the root and links by relative URLs, so the
// handler works behind [http.StripPrefix].
package web

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

//go:embed static templates
var files embed.FS

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config sets up a viewer.
type Config struct {
	Settings     plan.Settings // for simulating the sessions that never went through the proxy
	Prices       map[string]cost.Price
	Authenticate Authenticator
	Team         bool // several owners share it, and sign in and out
}

type viewer struct {
	Config
	engine     *engine.Engine
	templates  *template.Template
	cache      cache
	simulating chan struct{} // holds one value for each long simulation that runs
}

// Handler serves the viewer. A token comes as the parameter "token", which it
// keeps in a cookie, or as a bearer token. The caller checks Host.
func Handler(e *engine.Engine, c Config) http.Handler {
	v := &viewer{
		Config: c, engine: e, simulating: make(chan struct{}, simulations),
		templates: template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html")),
	}
	mux := http.NewServeMux()
	static, _ := fs.Glob(files, "static/*") // the pattern is valid
	for _, file := range static {
		mux.Handle("GET /"+file, http.FileServerFS(files))
	}
	mux.Handle("GET /{$}", v.serve(v.list))
	mux.Handle("GET /session", v.serve(v.session))
	mux.Handle("GET /event", v.serve(v.event))
	mux.Handle("GET /search", v.serve(v.search))
	mux.Handle("GET /stats", v.serve(v.stats))
	mux.HandleFunc("GET /picture", v.picture)
	mux.HandleFunc("GET /version", v.version)
	mux.Handle("GET /", v.serve(func(context.Context, visit) (page, error) { return page{}, errNoPage }))
	if c.Team {
		mux.HandleFunc("POST /sign-in", v.signIn)
		mux.HandleFunc("POST /sign-out", signOut)
	}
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
	Status          int // 200 if unset

	// The script asks Watch for a version, and refreshes the page when that is
	// not Version.
	Watch, Version string

	Root  string // leads from the page's address to the viewer's root
	Owner string // who is signed in to a team server
}

type problem struct{ Heading, Advice, Root string }

var errNoPage = errors.New("check the address, or start from the list")

func (v *viewer) serve(build func(context.Context, visit) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		owner, ok := v.owner(w, r)
		if !ok {
			v.askForToken(w, r)
			return
		}
		q := r.URL.Query()
		q.Del("token")
		p, err := build(r.Context(), visit{owner, query(q), r.Header.Get("X-Refresh") != ""})
		if err != nil {
			p = errorPage(r, err)
		}
		if v.Team {
			p.Owner = cmp.Or(name(owner), "the local user")
		}
		v.render(w, r, p)
	}
}

func errorPage(r *http.Request, err error) page {
	status, heading := classify(err)
	return problemPage(r, status, heading, clean(err.Error()))
}

func problemPage(r *http.Request, status int, heading, advice string) page {
	return page{Template: "problem", Title: heading, Status: status, Data: problem{heading, advice, rootOf(r)}}
}

// rootOf is empty for every page but an unknown one, which may lie at any depth.
func rootOf(r *http.Request) string {
	return strings.Repeat("../", max(0, strings.Count(r.URL.EscapedPath(), "/")-1))
}

func classify(err error) (status int, heading string) {
	switch {
	case errors.Is(err, errNoPage):
		return http.StatusNotFound, "There is no such page"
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

func (v *viewer) render(w http.ResponseWriter, r *http.Request, p page) {
	p.Root = rootOf(r)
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
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = b.WriteTo(w)
}
