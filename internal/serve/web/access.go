package web

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
)

const signInBytes = 8 << 10

// Authenticator gives the owner whose sessions a token may read.
type Authenticator func(ctx context.Context, token string) (owner string, ok bool)

// owner says who is asking. A token in the address is the only one that counts,
// so that a dead link never shows the sessions of whoever was here before.
func (v *viewer) owner(w http.ResponseWriter, r *http.Request) (string, bool) {
	if q := r.URL.Query(); q.Has("token") {
		return v.admit(w, r, q.Get("token"))
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return v.Authenticate(r.Context(), token)
	}
	if token := keptToken(r); token != "" {
		return v.Authenticate(r.Context(), token)
	}
	return "", false
}

// admit keeps a good token in the cookie. On a team server a bad one signs the
// browser out, or a reload would bring the last owner back.
func (v *viewer) admit(w http.ResponseWriter, r *http.Request, token string) (string, bool) {
	owner, ok := v.Authenticate(r.Context(), token)
	if ok {
		keepToken(w, r, token)
	} else if v.Team {
		forgetToken(w, r)
	}
	return owner, ok
}

// Cookies ignore ports, so two viewers on one machine need different names.
func cookieName(r *http.Request) string {
	return fmt.Sprintf("unelide-%08x", crc32.ChecksumIEEE([]byte(r.Host)))
}

func keptToken(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// keepToken sets the cookie, or with no token deletes it. It has no Path, so
// the browser keeps it to the prefix that we are under.
func keepToken(w http.ResponseWriter, r *http.Request, token string) {
	cookie := &http.Cookie{Name: cookieName(r), Value: token, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil}
	if token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// forgetToken does nothing for a request without the cookie, such as another site's form.
func forgetToken(w http.ResponseWriter, r *http.Request) {
	if keptToken(r) != "" {
		keepToken(w, r, "")
	}
}

type signInPage struct {
	Refused bool   // a token was given, and is unknown or revoked
	Next    string // the page that was asked for
	Root    string
}

// askForToken answers a request that has no good token.
func (v *viewer) askForToken(w http.ResponseWriter, r *http.Request) {
	if !v.Team {
		v.render(w, r, problemPage(r, http.StatusUnauthorized, "This page needs its token",
			"Open the whole URL that the viewer printed when it started, with its token."))
		return
	}
	q := r.URL.Query()
	refused := q.Has("token") || keptToken(r) != ""
	v.showSignIn(w, r, refused, strings.TrimPrefix(r.URL.Path, "/")+strings.TrimSuffix(query(q).With("token", ""), "?"))
}

func (v *viewer) showSignIn(w http.ResponseWriter, r *http.Request, refused bool, next string) {
	v.render(w, r, page{Template: "sign-in", Title: "Sign in", Status: http.StatusUnauthorized, Data: signInPage{refused, next, rootOf(r)}})
}

func (v *viewer) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, signInBytes)
	next := r.PostFormValue("next")
	if _, ok := v.admit(w, r, strings.TrimSpace(r.PostFormValue("token"))); !ok {
		v.showSignIn(w, r, true, next)
		return
	}
	seeOther(w, next)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	forgetToken(w, r)
	seeOther(w, "")
}

// seeOther redirects by a relative address, which stays on this server whatever
// it holds. [http.Redirect] would resolve it against a path that has lost its prefix.
func seeOther(w http.ResponseWriter, address string) {
	w.Header().Set("Location", "./"+address)
	w.WriteHeader(http.StatusSeeOther)
}
