package clients

import (
	"net/http"
	"testing"
)

func TestEachClientIsWhole(t *testing.T) {
	taken := set{}
	for _, c := range All {
		if c.Name == "" || c.Agent == "" || taken[c.Name] || taken["$ "+c.Command] {
			t.Errorf("%q (%q, %q) needs names of its own", c.Name, c.Agent, c.Command)
		}
		taken[c.Name], taken["$ "+c.Command] = true, c.Command != ""
		if (c.Command == "") != (c.launch == nil) || (c.Settings == "") != (c.BaseURLs == nil) {
			t.Errorf("%s: Command goes with launch, and Settings with BaseURLs", c.Name)
		}
	}
}

func TestNoToolNameHasTwoMeanings(t *testing.T) {
	for _, c := range append([]Client{{Name: "common", vocabulary: common}}, All...) {
		for want, names := range c.vocabulary.tools {
			for name := range setOf(names) {
				if got := lookUp(name); got != want {
					t.Errorf("%s lists %s as %v, but another client makes it %v", c.Name, name, want, got)
				}
			}
		}
	}
}

func TestOwnHeadersBeatTheUserAgent(t *testing.T) {
	for want, h := range map[Identity]http.Header{
		{}:                             {"User-Agent": {"curl/8"}},
		{Agent: "pi", Session: "s"}:    {"User-Agent": {"Pi/1"}, "X-Session-Id": {"s"}},
		{Agent: "codex", Session: "t"}: {"User-Agent": {"claude-cli/2"}, "X-Session-Id": {"s"}, "Thread-Id": {"t"}},
		{Agent: "claude-code", Session: "s/agent-a", Parent: "s"}: {"X-Claude-Code-Session-Id": {"s"}, "X-Claude-Code-Agent-Id": {"a"}},
	} {
		if got := Identify(h.Get, true); got != want {
			t.Errorf("%v gives %+v, want %+v", h, got, want)
		}
	}
}
