package server

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestEveryRouteNeedsALiveToken(t *testing.T) {
	r := newRig(t, nil)
	for route, got := range r.everyRoute(r.dev) {
		r.want("a live token at "+route, got, http.StatusOK)
	}
	sent := len(r.provider.Log())
	revoked := must(r.engine.Store().Token(t.Context(), HashToken(r.dev)))
	revoked.Revoked = time.Now()
	if err := r.engine.Store().AddToken(t.Context(), revoked); err != nil {
		t.Fatal(err)
	}
	unknown, _ := NewToken("dev", "")
	for kind, token := range map[string]string{"no": "", "a revoked": r.dev, "an unknown": unknown, "an id for a": revoked.ID()} {
		for route, got := range r.everyRoute(token) {
			r.want(kind+" token at "+route, got, http.StatusUnauthorized)
		}
	}
	r.want("a route that passes through", r.do("", "/v1/models", ""), http.StatusUnauthorized, "authentication_error")
	if got := len(r.provider.Log()); got != sent {
		t.Errorf("the provider got %d requests, want the first %d", got, sent)
	}
	r.want("another's token", r.say(r.ops, "s", "hello"), http.StatusOK)
}

func TestAuthenticationFailsClosed(t *testing.T) {
	r := newRig(t, nil)
	r.want("ready", r.do("", "/readyz", ""), http.StatusOK)
	r.down.Store(true)
	for route, got := range r.everyRoute(r.dev) {
		r.want(route, got, http.StatusServiceUnavailable, "the store does not answer")
		if got.header.Get("Retry-After") == "" || strings.Contains(got.body, "<html") {
			t.Errorf("%s: got %v %s, want Retry-After and no page", route, got.header, got.body)
		}
	}
	r.want("not ready", r.do("", "/readyz", ""), http.StatusServiceUnavailable)
	r.want("alive", r.do("", "/healthz", ""), http.StatusOK)
	if got := len(r.provider.Log()); got > 0 {
		t.Errorf("the provider got %d requests, want none", got)
	}
}

func TestTokensAreNeverForwarded(t *testing.T) {
	r := newRig(t, nil)
	r.want("as a key too", r.say(r.dev, "s", "hello", "X-Api-Key", r.dev), http.StatusBadRequest, proxy.TokenHeader)
	r.want("in the query", r.do(r.dev, chatPath+"?token="+r.dev, chat("hello", false)), http.StatusBadRequest)
	r.want("only as a key", r.say("", "s", "hello", "Authorization", "Bearer "+r.dev), http.StatusUnauthorized, proxy.TokenHeader)
	r.want("beside a key", r.say(r.dev, "s", "hello", "Authorization", "Bearer for-the-provider"), http.StatusOK)
	log := r.provider.Log()
	if len(log) != 1 {
		t.Fatalf("the provider got %d requests, want 1", len(log))
	}
	if got := fmt.Sprint(log[0].Request.Header); strings.Contains(strings.ToLower(got), "unelide") || !strings.Contains(got, "for-the-provider") {
		t.Errorf("the provider got %s, want its key and nothing of ours", got)
	}
}

func TestToolsAndViewerTakeATokenTheirOwnWay(t *testing.T) {
	r := newRig(t, nil)
	r.say(r.dev, "checkout", "the build is red")
	// As from a proxy on the same machine.
	headers := []string{"Authorization", "Bearer " + r.dev, "Host", "unelide.invalid", proxy.SessionHeader, "checkout"}
	r.want("mcp", r.tool("", "history_search", `{"query":"build"}`, `{}`, headers...), http.StatusOK, "is red")
	r.want("mcp without a session", r.tool(r.dev, "history_search", `{"query":"build"}`, `{}`), http.StatusOK, `"isError":true`, proxy.SessionHeader)
	r.want("ui", r.do("", "/ui/", "", headers...), http.StatusOK, "checkout")
	if got := r.do("", "/ui/?token="+r.dev, "", "X-Forwarded-Proto", "https").header.Get("Set-Cookie"); !strings.Contains(got, "Secure") {
		t.Errorf("behind TLS the cookie is %q, want it Secure", got)
	}

	r.client.Jar = must(cookiejar.New(nil))
	r.want("a link", r.do("", "/ui?token="+r.dev, ""), http.StatusOK, "checkout")
	r.want("the cookie", r.do("", "/ui/session?id=checkout", ""), http.StatusOK, "checkout")
	if got := r.client.Jar.Cookies(must(url.Parse(r.url + chatPath))); len(got) > 0 {
		t.Errorf("a browser would send the proxy %v, want no cookie", got)
	}
}

func TestWithoutAuthNothingReadsTheLog(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Auth, r.config.Proxy.Owner = false, "solo" })
	for route, got := range r.everyRoute(r.dev) {
		switch {
		case strings.HasPrefix(route, "ui"):
			r.want(route, got, http.StatusNotFound, "--auth")
		case route == "mcp":
			r.want(route, got, http.StatusUnauthorized, "--mcp-token")
		default:
			r.want(route, got, http.StatusOK)
		}
	}
	r.want("metrics", r.do("", "/metrics", ""), http.StatusOK, "unelide_folds_total")
	r.want("a web page", r.do("", "/metrics", "", "Origin", "https://site.invalid"), http.StatusForbidden)
	if got := must(r.engine.Store().Sessions(t.Context(), "solo")); len(got) != 1 {
		t.Errorf("the configured owner has %d sessions, want 1", len(got))
	}
}

// recaller is a model that makes the call which the user spells out, and repeats its result.
func recaller(req *fake.Request) fake.Reply {
	last := req.Messages[len(req.Messages)-1]
	if len(last.Results) > 0 {
		return fake.Reply{Text: last.Results[0].Text}
	}
	if name, arguments, _ := strings.Cut(last.Text, " "); strings.HasPrefix(name, "history_") {
		return fake.Reply{Calls: []fake.Call{{Name: name, Arguments: arguments}}}
	}
	return fake.Reply{Text: "noted"}
}

// An owner's answers must be the same bytes before and after another owner
// stores anything: the same text, in a session of the same name, or as its child.
func TestOneOwnerSeesNothingOfAnothers(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.reply, r.config.Proxy.Evidence, r.config.Proxy.Settings.Mode = recaller, engine.EveryonesEvidence, plan.Notes
	})
	const shared, private = "deploy the billing service", "the deploy moves to zanzibar"
	repo := []string{proxy.RepoHeader, "billing"}
	r.say(r.ops, "release", shared, repo...)

	// A ref is the same in every store, so a third owner's copy gives it in advance.
	r.say(r.grant("scratch"), "plans", private)
	found := must(r.engine.Store().Search(t.Context(), store.Scope{Owner: "scratch", All: true}, store.Query{Text: "zanzibar", Limit: 1}))
	ref := string(found.Found[0].Ref)
	calls := map[string]string{
		"history_search": `{"query":"deploy"}`, "history_read": `{"ref":"` + ref + `"}`, "notes_read": `{"name":"todo"}`,
		"history_evidence": `{"query":"deploy","trigger":"handoff"}`,
	}
	look := func(token string) map[string]string {
		seen := map[string]string{}
		for _, page := range []string{"", "version", "version?id=plans", "session?id=plans", "session?id=pl", "search?q=deploy", "event?ref=" + ref} {
			seen["/ui/"+page] = r.do(token, "/ui/"+page, "", "X-Unelide-Owner", "dev").body
		}
		for name, arguments := range calls {
			for _, session := range []string{"release", "plans"} {
				seen[name+" by _meta in "+session] = r.tool(token, name, arguments, `{"threadId":"`+session+`"}`).body
				seen[name+" by header in "+session] = r.tool(token, name, arguments, `{}`, proxy.SessionHeader, session, "X-Unelide-Owner", "dev").body
			}
		}
		seen["bytes"] = fmt.Sprint(must(r.engine.Store().StoredBytes(t.Context(), must(r.engine.Store().Token(t.Context(), HashToken(token))).Owner)))
		return seen
	}
	look(r.ops) // the viewer fills in its list once a session has been replayed
	before := look(r.ops)

	r.say(r.dev, "release", shared, repo...)
	r.say(r.dev, "plans", private, append(repo, proxy.ParentHeader, "release")...)
	r.tool(r.dev, "notes_write", `{"name":"todo","text":"fly to zanzibar"}`, `{"threadId":"release"}`)
	own, after := look(r.dev), look(r.ops)
	for _, way := range []string{
		"/ui/search?q=deploy", "/ui/event?ref=" + ref, "history_search by _meta in release", "history_read by header in plans", "notes_read by _meta in release",
	} {
		if !strings.Contains(own[way], "zanzibar") {
			t.Errorf("%s: its owner got %.400s, want the text", way, own[way])
		}
	}
	for way := range maps.Keys(before) {
		if after[way] != before[way] || strings.Contains(after[way], "zanzibar") {
			t.Errorf("%s depends on another owner:\n got %s\nwant %s", way, after[way], before[way])
		}
	}

	for _, name := range []string{"history_search", "history_read"} {
		for _, header := range []string{proxy.SessionHeader, "X-Claude-Code-Session-Id", "Thread-Id"} {
			body := chat(name+" "+calls[name], false)
			r.want("its owner's "+name, r.do(r.dev, chatPath, body, header, "plans"), http.StatusOK, "zanzibar")
			got := r.do(r.ops, chatPath, body, header, "plans", "X-Unelide-Owner", "dev")
			if got.status != http.StatusOK || strings.Contains(got.body, "zanzibar") {
				t.Errorf("%s under another's %s: got %d %s, want nothing of theirs", name, header, got.status, got.body)
			}
		}
	}
}
