package proxy_test

import (
	"strings"
	"testing"
)

func TestAForkRecallsTheHistoryBehindItsSummary(t *testing.T) {
	const summary = "1. Request: the user wants the build mended without any change to the vendor folder.\n" +
		"2. Findings: the linker flags were wrong in the release script, and the cache key left out the toolchain.\n" +
		"3. Next: run the whole suite again, and then write the change up for the release notes.\n"
	eachWay(t, func(t *testing.T, r *rig) {
		start := func(session, agent string) *agent {
			a := r.agent(session)
			a.header.Set("User-Agent", agent)
			return a
		}
		parent := start("parent", "claude-cli/2")
		parent.system += "\nWorking directory: /nowhere/shop\n"
		parent.work(2).say("Your task is to create a detailed summary of the conversation so far.")
		r.will(says("<summary>\n" + summary + "</summary>"))
		parent.ask()

		for _, tc := range []struct {
			session, agent, summary string
			forked                  bool
		}{
			{"fork", "claude-cli/2", summary, true},
			{"other", "claude-cli/2", strings.ReplaceAll(summary, "the", "a"), false},
			{"pasted", "an-application", summary, false},
		} {
			a := start(tc.session, tc.agent)
			a.messages = nil
			a.say("This session is being continued from a previous conversation.\n\nSummary:\n" + tc.summary + "\nCarry on.")
			hits := a.recalled(searchCall("walrus")).Text
			r.engine.Flush()
			info := orFail(r.engine.Store().Session(t.Context(), "", tc.session))(t)
			if strings.Contains(hits, parent.fact(0)) != tc.forked || (info.Repo == "/nowhere/shop") != tc.forked {
				t.Errorf("%s: got repository %q and hits %q; want the parent's: %t", tc.session, info.Repo, hits, tc.forked)
			}
		}
	})
}
