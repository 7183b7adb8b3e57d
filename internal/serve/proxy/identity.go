package proxy

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/wire"
)

// Our own headers, which are never forwarded.
const (
	SessionHeader = "X-Unelide-Session"
	ParentHeader  = "X-Unelide-Parent-Session"
	RepoHeader    = "X-Unelide-Repo"
	PinHeader     = "X-Unelide-Pin"
	TokenHeader   = "X-Unelide-Token"
)

// identify reads who sent a request.
func identify(h http.Header, r *wire.Request) engine.Identity {
	sender := clients.Identify(h.Get, len(r.Tools) > len("[]"))
	id := engine.Identity{Agent: sender.Agent, Session: sender.Session, Parent: sender.Parent, Side: sender.Side, ForkOf: tame(sender.ForkOf)}
	if ours := h.Get(SessionHeader); ours != "" && id.Session == "" {
		id.Session, id.Parent = ours, h.Get(ParentHeader)
	}
	id.Session, id.Parent, id.Repo = tame(id.Session), tame(id.Parent), tame(h.Get(RepoHeader))
	return id
}

// SessionOf gives the session that a request's headers name, or "".
func SessionOf(h http.Header) string { return identify(h, &wire.Request{}).Session }

// tame keeps a name that is fit to print and to type, and hashes any other.
func tame(name string) string {
	const longest = 200
	if len(name) <= longest && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x", sum[:12])
}

// The headers that a reply gains, beside SessionHeader.
const (
	windowHeader = "X-Unelide-Window"
	savedHeader  = "X-Unelide-Saved-Tokens"
)

// describeView tells the client what became of its request.
func describeView(h http.Header, x *engine.Exchange) {
	window, saved := x.Sent()
	h.Set(SessionHeader, x.Session())
	h.Set(windowHeader, strconv.Itoa(window))
	h.Set(savedHeader, strconv.Itoa(saved))
}
