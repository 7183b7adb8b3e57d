package proxy_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestSessionsAreNamedByHeaders(t *testing.T) {
	r := newRig(t, "chat", false)
	for _, c := range []struct {
		header          http.Header
		session, parent string
	}{
		{http.Header{"X-Claude-Code-Session-Id": {"c"}}, "c", ""},
		{http.Header{"X-Claude-Code-Session-Id": {"c"}, "X-Claude-Code-Agent-Id": {"7"}}, "c/agent-7", "c"},
		{http.Header{"Thread-Id": {"t2"}, "X-Codex-Parent-Thread-Id": {"t1"}}, "t2", "t1"},
		{http.Header{"X-Session-Id": {"o2"}, "X-Parent-Session-Id": {"o1"}}, "o2", "o1"},
		{http.Header{proxy.SessionHeader: {"u2"}, proxy.ParentHeader: {"u1"}}, "u2", "u1"},
	} {
		a := r.agent("")
		a.header = c.header
		a.ask()
		if got, err := r.engine.Store().Session(t.Context(), "", c.session); err != nil || got.Parent != c.parent {
			t.Errorf("%v: got parent %q and error %v, want session %q under %q", c.header, got.Parent, err, c.session, c.parent)
		}
	}
}

func TestConversationsThatOpenAlikeNeverMix(t *testing.T) {
	for name, sessions := range map[string][2]string{"without headers": {"", ""}, "named": {"one", "two"}} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(_ *testing.T, r *rig) {
				a, b := r.agent(sessions[0]), r.agent(sessions[1])
				b.name = "bravo"
				for range enoughToFold {
					a.work(1)
					r.wantNotIn("the first's view", string(r.last().Request.Body), "bravo")
					b.work(1)
					r.wantNotIn("the second's view", string(r.last().Request.Body), "alpha")
				}
				r.restart()
				own := a.recalled(searchCall("alphaab")).Text
				r.wantIn("its own search", own, a.fact(1))
				r.wantNotIn("the other's search", b.recalled(searchCall("walrus")).Text, "alpha")
				r.wantNotIn("the other's read", b.recalled(readCall(refPattern.FindString(own))).Text, "alpha")
				r.wantClean()
			})
		})
	}
}

func TestRewindsForksAndRetriesKeepEveryBranch(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(3)
		rewound := a.fork()
		rewound.name = "bravo"
		a.work(enoughToFold).try()
		want := r.last().Request

		rewound.work(1)
		r.wantNotIn("the view from before the fold", r.last().Request.Text(), foldMarker, a.fact(3))
		rewound.work(enoughToFold)
		r.wantNotIn("the rewound view", r.last().Request.Text(), a.fact(a.results-1))
		if a.try(); string(r.last().Request.Body) != string(want.Body) {
			t.Error("the first branch's request changed while the second grew")
		}
		r.wantIn("recall of the other branch", rewound.recalled(searchCall("alphaaf")).Text, a.fact(5))
		r.wantClean()
	})
}

func TestTitlesAndSubAgentsLeaveTheMainViewAlone(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.header.Set("User-Agent", "opencode/1.0")
		a.work(enoughToFold).try()
		want := r.last().Request

		title := a.fork()
		title.messages, title.tools, title.system = nil, nil, "Write a title."
		r.will(says("A title"))
		if title.say("Name this chat.").try(); string(r.last().Request.Body) != title.body() {
			t.Errorf("the title request went out as %s, want it as it came", r.last().Request.Body)
		}
		for name, session := range map[string]string{"bravo": "s", "delta": "child"} {
			sub := a.fork()
			sub.messages, sub.name, sub.results = nil, name, 0
			if sub.header.Set("X-Session-Id", session); session != "s" {
				sub.header.Set("X-Parent-Session-Id", "s")
			}
			sub.say("Look into the linker.").work(enoughToFold)
			r.wantNotIn("the sub-agent's view", r.last().Request.Text(), "alpha", "vendor")
		}
		if a.try(); string(r.last().Request.Body) != string(want.Body) || r.transport.Conversation() != "s" {
			t.Errorf("the main request changed, or the conversation is %q and not s", r.transport.Conversation())
		}
		r.wantIn("recall of a sub-agent", a.recalled(searchCall("deltaab")).Text, "deltaab walrus")
		r.wantClean()
	})
}

func TestHistoryOutlivesTheClientsOwnCompaction(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		r.will(says("We were mending the build."))
		summary := a.say("Sum up.").ask().text
		a.messages = nil
		a.say("So far: " + summary).work(2)
		r.wantNotIn("the view", r.last().Request.Text(), foldMarker, a.fact(enoughToFold-1))
		r.wantIn("recall", a.recalled(searchCall("alphaab")).Text, a.fact(1))
		r.wantClean()
	})
}

func TestCredentialsRotateFreelyAndAreNeverKept(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		const secret = "open" + "sesame"
		a := r.agent("")
		for i := range 3 {
			key := fmt.Sprint(secret, i)
			a.header.Set("Authorization", "Bearer "+key)
			a.header.Set("X-Api-Key", key)
			r.will(gives(fake.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"bad ` + key + `"}}`}))
			a.send(a.path()+"?key="+key, a.body())
			r.will()
			a.work(1)
			r.wantIn("the provider's header", r.last().Request.Header.Get("Authorization"), key)
		}
		r.engine.Flush()
		if got := orFail(r.engine.Store().Sessions(t.Context(), ""))(t); len(got) != 1 {
			t.Errorf("got %d sessions, want 1", len(got))
		}
		r.wantNotIn("the log", r.log.String(), secret)
		for _, file := range orFail(filepath.Glob(filepath.Join(r.dir, "*")))(t) {
			r.wantNotIn(file, string(orFail(os.ReadFile(file))(t)), secret)
		}
	})
}

func TestConcurrentRequestsKeepToTheirOwnHistory(t *testing.T) {
	for _, api := range []string{"anthropic", "chat", "responses"} {
		r := newRig(t, api, true, func(_ *proxy.Config, f *fake.Config) {
			f.Reply = func(req *fake.Request) fake.Reply {
				if newest := newestResult(req).Text; strings.Contains(newest, "ac walrus") && !strings.Contains(newest, "chat recall") {
					return calls("", searchCall("vendor"))(req)
				}
				return calls("", shellCall)(req)
			}
		})
		names := []string{"alpha", "bravo", "delta", "gamma"}
		done := make(chan struct{})
		for i, name := range names {
			a := r.agent([]string{"s", ""}[i%2])
			a.name = name
			go func() {
				defer func() { done <- struct{}{} }()
				a.work(enoughToFold)
			}()
		}
		for range names {
			<-done
		}
		for _, e := range r.provider.Log() {
			seen := 0
			for _, name := range names {
				seen += min(1, strings.Count(string(e.Request.Body), name))
			}
			if seen > 1 || e.Request.Tokens > rigBudget {
				t.Fatalf("%s: a request of %d tokens holds %d agents' text, want one agent's, inside the budget", api, e.Request.Tokens, seen)
			}
		}
		r.wantClean()
	}
}
