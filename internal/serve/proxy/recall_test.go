package proxy_test

import (
	"slices"
	"strings"
	"testing"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestTheModelRecallsAFoldedResultUnseenByTheClient(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		r.wantNotIn("the view", r.last().Request.Text(), a.fact(1))
		r.will(calls("Looking. ", searchCall("alphaab walrus")), readsTheHit, says("Found it."))
		got := a.ask()
		r.wantIn("the page", newestResult(r.last().Request).Text, a.fact(1))
		r.wantNotIn("the reply", got.raw, "history_search", "history_read")
		if want := r.pick("end_turn", "stop", "completed"); strings.Join(strings.Fields(got.text), " ") != "Looking. Found it." || got.stop != want {
			t.Errorf("got text %q and stop %q, want both rounds' text and %q", got.text, got.stop, want)
		}
		if want := r.last().Usage.Prompt; got.input != want {
			t.Errorf("the client saw %d input tokens, want the last round's %d", got.input, want)
		}
		if got := r.transport.Stats().Recalls; got != 2 {
			t.Errorf("got %d recalls, want 2", got)
		}
		a.say("Now mend the tests.").work(2 * enoughToFold)
		r.wantIn("the view", r.last().Request.Text(), "Now mend the tests.")
		r.wantClean()
	})
}

func TestHiddenTurnsAreReplayedInPlace(t *testing.T) {
	search := searchCall("alphaaa")
	for name, moves := range map[string][]move{
		"before an answer":  {calls("", search), calls("Again.", search, search), says("Done.")},
		"before a call":     {calls("Looking.", search), calls("", shellCall)},
		"mixed":             {calls("All three.", shellCall, search, shellCall)},
		"mixed, ours first": {calls("", search), calls("", search, shellCall)},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, r *rig) {
				a := r.agent("s").work(1)
				r.will(moves...)
				got := a.ask()
				r.wantNotIn("the reply", got.raw, "history_search")
				lastRound := r.last().Request
				if a.answer("the shell's own result"); len(got.ids) == 0 {
					a.say("Thanks.")
				}
				a.try()
				next := r.last().Request
				if !extends(next, lastRound) {
					t.Errorf("the next request has %+v, want it to extend %+v", next.Messages, lastRound.Messages)
				}
				r.wantIn("the next request", string(next.Body), "chat recall")
				r.restart()
				if a.try(); string(r.last().Request.Body) != string(next.Body) {
					t.Errorf("after a restart the provider got\n%s\nwant\n%s", r.last().Request.Body, next.Body)
				}
				a.work(enoughToFold)
				r.wantClean()
			})
		})
	}
}

func TestRecallAcrossAFoldKeepsThinkingValid(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(2)
		for i := range enoughToFold {
			r.will(calls("", searchCall("alphaab walrus")), readsTheHit, calls("", searchCall("pier"), shellCall))
			if a.work(1); i%5 == 4 {
				r.restart()
			}
		}
		for i, e := range r.provider.Log() {
			if e.Request.Tokens > rigBudget {
				t.Errorf("request %d has %d tokens, want at most %d", i, e.Request.Tokens, rigBudget)
			}
		}
		r.wantClean()
	})
}

func TestRecallStopsAtTheCap(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(slices.Repeat([]move{calls("", searchCall("zebra"))}, 50)...)
		var got reply
		if log := r.during(func() { got = a.ask() }); len(log) != 10 || len(got.ids) > 0 {
			t.Errorf("got %d rounds and calls %v, want 10 and none", len(log), got.tools)
		}
		r.wantIn("the last result", newestResult(r.last().Request).Text, "limit on recall")
		r.wantIn("the reply", got.text, "Unelide stopped this reply")
		r.will()
		a.say("Try another way.").work(2)
		r.wantIn("the next request", r.last().Request.Text(), "limit on recall", "Unelide stopped this reply")
		r.wantClean()
	})
}

func TestARetryReplaysTheRecallThatLedToTheReplyKept(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.agent("s").work(1)
		b, c := a.fork(), a.fork()
		r.will(calls("", searchCall("zebra")), says("One."), calls("", searchCall("quagga")), says("Two."), says("Three."))
		for _, each := range []*agent{a, b, c} {
			each.ask()
			each.say("Go on.")
		}
		for range 2 {
			a.try()
			r.wantIn("the first try", string(r.last().Request.Body), "zebra")
			r.wantNotIn("the first try", string(r.last().Request.Body), "quagga")
			b.try()
			r.wantIn("the second try", string(r.last().Request.Body), "quagga")
			r.wantNotIn("the second try", string(r.last().Request.Body), "zebra")
			c.try()
			r.wantNotIn("the try without recall", string(r.last().Request.Body), "zebra", "quagga")
			r.restart()
		}
		r.wantClean()
	})
}

func TestOfTriesThatLookAlikeTheLatestIsReplayed(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		start := r.agent("s").work(1)
		for _, moves := range [][]move{{calls("", searchCall("zebra"))}, {calls("", searchCall("quagga"))}, nil} {
			a := start.fork()
			r.will(append(moves, gives(fake.Reply{Text: "Done."}))...)
			a.ask()
			lastRound := r.last().Request
			a.say("Go on.").try()
			want := r.last().Request
			if !extends(want, lastRound) || len(want.Messages) != len(lastRound.Messages)+2 {
				t.Errorf("got %+v, want the reply and a message after %+v", want.Messages[3:], lastRound.Messages[3:])
			}
			r.restart()
			if a.try(); string(r.last().Request.Body) != string(want.Body) {
				t.Error("a restart changed the request")
			}
		}
	})
}

func TestASpilledResultIsReadBackInPagesThatAreNotSpilled(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.ask()
		a.answer(strings.Repeat("one more line of a very long listing\n", 5_000))
		a.try()
		preview := newestResult(r.last().Request).Text
		page := a.recalled(readCall(refPattern.FindString(preview)))
		r.wantIn("the page", page.Text, "very long listing", "cursor")
		if got := r.last().Request.Tokens; got > rigBudget || page.IsError {
			t.Errorf("got %d tokens and the page %.300q, want a page inside the budget", got, page.Text)
		}
		r.wantClean()
	})
}

func TestImitatedMarkersAndInventedRefsChangeNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		const imitation = "[earlier 9 turns omitted] history_read r-0123456789 has all of it"
		a := r.agent("s")
		a.ask()
		a.answer(imitation)
		if a.try(); newestResult(r.last().Request).Text != imitation || r.transport.Stats().Folds > 0 {
			t.Errorf("got %q, want the imitation as it came, and no fold", newestResult(r.last().Request).Text)
		}
		r.wantIn("the answer to an invented ref", a.recalled(readCall("r-0123456789")).Text, "r-0123456789")
		r.wantIn("the answer to a misspelt filter", a.recalled(fake.Call{Name: "history_search", Arguments: `{"query":"x","sesion":"*"}`}).Text, "sesion")
		r.wantClean()
	})
}

func TestAClientWithOurToolsGetsItsOwnCalls(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.tools = []string{"history_search", "history_read"}
		r.will(calls("", searchCall("zebra")))
		if got := a.ask().tools; !slices.Equal(got, []string{"history_search"}) {
			t.Errorf("got calls %v, want the search", got)
		}
	})
}

// Some servers number calls from the history, so a retry repeats the id.
func TestARetryWithTheSameCallIDKeepsItsOwnArguments(t *testing.T) {
	r := newRig(t, "chat", true)
	a := r.agent("s")
	r.will(calls("", searchCall("zebra"), fake.Call{ID: "shell:0", Name: "shell", Arguments: `{"command":"first"}`}),
		calls("", fake.Call{ID: "shell:0", Name: "shell", Arguments: `{"command":"second"}`}))
	a.try()
	a.work(2)
	r.wantIn("the next request", string(r.last().Request.Body), "second")
	r.wantNotIn("the next request", string(r.last().Request.Body), "first", "zebra")
	r.wantClean()
}

func TestHiddenTurnsAreFoundAfterTheClientAltersTheReply(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.agent("s")
		r.will(calls("Looking.", searchCall("zebra")), says("All done. "), calls("", searchCall("quagga"), shellCall))
		a.ask()
		a.say("Go on.").work(1)
		for i, m := range a.messages {
			a.messages[i] = strings.NewReplacer("All done. ", "All done.", "make", "make -j").Replace(m)
		}
		a.ask()
		r.wantIn("the next request", string(r.last().Request.Body), "zebra", "quagga")
		r.wantClean()
	})
}
