package proxy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/wire"
)

// Our own headers, which are never forwarded.
const (
	SessionHeader = "X-Unelide-Session"
	ParentHeader  = "X-Unelide-Parent-Session"
	RepoHeader    = "X-Unelide-Repo"
	TokenHeader   = "X-Unelide-Token"
)

// agents know a client by its User-Agent, in lower case.
var agents = [][2]string{
	{"claude-cli", "claude-code"}, {"codex", "codex"}, {"qwen", "qwen-code"}, {"opencode", "opencode"}, {"pi/", "pi"}, {"pi (", "pi"},
}

// identify reads who sent a request. Sessions get the ids that the clients'
// own transcripts have, so that both ways of seeing one agree.
func identify(h http.Header, r *wire.Request) engine.Identity {
	var id engine.Identity
	userAgent := strings.ToLower(h.Get("User-Agent"))
	for _, a := range agents {
		if strings.HasPrefix(userAgent, a[0]) {
			id.Agent = a[1]
		}
	}
	switch {
	case h.Get("X-Claude-Code-Session-Id") != "":
		id.Agent, id.Session = "claude-code", h.Get("X-Claude-Code-Session-Id")
		if agent := h.Get("X-Claude-Code-Agent-Id"); agent != "" {
			id.Session, id.Parent = id.Session+"/agent-"+agent, id.Session
		}
		id.Side = h.Get("X-Claude-Code-Request-Class") == "auxiliary" && len(r.Tools) <= len("[]")
	case h.Get("Thread-Id") != "":
		id.Agent, id.Session, id.Parent = "codex", h.Get("Thread-Id"), h.Get("X-Codex-Parent-Thread-Id")
		id.Side = gjson.Get(h.Get("X-Codex-Turn-Metadata"), "request_kind").Str == "prewarm"
	default:
		id.Session = cmp.Or(h.Get("X-Session-Id"), h.Get("Session_id"), h.Get("Session-Id"))
		id.Parent = h.Get("X-Parent-Session-Id")
	}
	if ours := h.Get(SessionHeader); ours != "" && id.Session == "" {
		id.Session, id.Parent = ours, h.Get(ParentHeader)
	}
	// A coding agent's own turns have tools. One that opens without is a title or the like.
	const opening = 3
	if id.Agent != "" && len(r.Messages) <= opening && len(r.ToolNames()) == 0 {
		id.Side = true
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
