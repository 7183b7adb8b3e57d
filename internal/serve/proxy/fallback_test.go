package proxy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

var refuses = gives(fake.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"no, thank you"}}`})

func smallModel(c *proxy.Config, f *fake.Config) { c.Settings.Budget, f.ContextTokens = 100_000, 5_000 }

func TestAnOverflowFoldsDeeperAndIsRemembered(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		r.restart()
		a.work(enoughToFold)
		if got := r.provider.Rejections(); len(got) != 1 {
			t.Errorf("got rejections %v, want just the first overflow", got)
		}
		r.wantIn("the log", r.log.String(), "folding deeper")
	}, smallModel)
}

func TestAnOverflowThatPassedIsNotRememberedForEver(t *testing.T) {
	overflows := gives(fake.Reply{Status: http.StatusRequestEntityTooLarge, Body: `{"error":{"message":"too large"}}`})
	for name, tc := range map[string]struct{ budget, iterations int }{
		"a higher budget": {budget: 200_000, iterations: enoughToFold},
		"several folds":   {budget: 100_000, iterations: 5 * enoughToFold},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "chat", false, func(c *proxy.Config, _ *fake.Config) { c.Settings.Budget = 100_000 })
			a := r.agent("s").work(8)
			r.will(overflows)
			refused := r.during(func() { a.work(1) })[0].Request.Tokens
			r.config.Settings.Budget = tc.budget
			r.restart()
			if a.work(tc.iterations); r.last().Request.Tokens <= refused {
				t.Errorf("got %d tokens, want more than the %d that were once refused", r.last().Request.Tokens, refused)
			}
		})
	}
}

func TestALongHistoryMeetsASmallModel(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		roomy := newRig(r.t, r.api, r.streamed)
		a := roomy.agent("s").work(40)
		a.rig = r
		a.work(2)
		r.wantIn("the view", r.last().Request.Text(), foldMarker, a.fact(40))
	}, smallModel)
}

func TestAnOverflowThatNoFoldMendsComesBack(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(5)
		a.system = strings.Repeat("Always be careful with the work. ", 800)
		var got outcome
		log := r.during(func() { got = a.try() })
		r.wantIn("the answer", got.raw, r.pick("prompt is too long", "maximum context length", "exceeds the context window"))
		seen := map[string]bool{}
		for _, e := range log {
			seen[string(e.Request.Body)] = true
		}
		if len(log) > 4 || len(seen) != len(log) {
			t.Errorf("got %d requests with %d bodies, want at most 4, all different", len(log), len(seen))
		}
	}, smallModel)
}

func thinks(req *fake.Request) bool {
	return slices.ContainsFunc(req.Messages, func(m fake.Message) bool { return m.Thinking != "" })
}

// untilFold works until the next request will be folded afresh.
func (a *agent) untilFold() *agent {
	trial := a.fork()
	trial.rig = newRig(a.t, a.api, a.streamed)
	trial.messages = trial.messages[:1]
	for trial.transport.Stats().Folds < 2 {
		trial.work(1)
	}
	return a.work(trial.results - 1)
}

func TestARefusedRewriteFallsBackInOrder(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").untilFold()
		before := r.last().Request
		bound := r.api == "anthropic"
		want := 4
		if bound {
			want = 5
		}
		r.will(slices.Repeat([]move{refuses}, want-1)...)
		log := r.during(func() { a.work(1) })
		if len(log) != want {
			t.Fatalf("got %d requests, want %d; the log has:\n%s", len(log), want, r.log)
		}
		if extends(log[0].Request, before) || !extends(log[1].Request, before) {
			t.Error("want a new fold first, and then the last view with the new tail")
		}
		if third := log[2].Request; bound && (thinks(third) || len(third.Messages) != len(log[1].Request.Messages)) {
			t.Error("want that view without thinking third")
		}
		r.wantIn("the marker alone", log[want-2].Request.Text(), foldMarker)
		r.wantNotIn("the marker alone", log[want-2].Request.Text(), "chat recall")
		own := log[want-1].Request
		r.wantIn("the last resort", own.Text(), a.fact(1))
		r.wantNotIn("the last resort", string(own.Body), foldMarker, "history_read")
		if thinks(own) == bound {
			t.Errorf("the last resort has thinking: %t, want %t", bound, !bound)
		}
		r.wantIn("the log", r.log.String(), "last stored view", "client's own request")
		r.wantIn("the summary", r.transport.Stats().String(), "1 fallback")

		a.work(3)
		r.wantIn("a later view", r.last().Request.Text(), foldMarker)
		if got := r.provider.Rejections(); len(got) > 1 {
			t.Errorf("got rejections %v after the fallback, want at most one, for the thinking that it led to", got)
		}
	})
}

func TestTheClientsOwnFaultComesBackUnchanged(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(slices.Repeat([]move{refuses}, 10)...)
		got := a.try()
		if n := len(r.provider.Log()); got.status != http.StatusBadRequest || got.raw != `{"error":{"message":"no, thank you"}}` || n != 1 {
			t.Errorf("got %d %s after %d requests, want the provider's refusal after one", got.status, got.raw, n)
		}
	}, noTools)
}

func TestThinkingThatTheProviderRefusesIsDroppedForGood(t *testing.T) {
	r := newRig(t, "anthropic", true)
	a := r.agent("s").work(2)
	a.system = "You are another engineer."
	a.work(2)
	r.restart()
	a.work(2)
	if got := r.provider.Rejections(); len(got) != 1 || !thinks(r.last().Request) {
		t.Errorf("got rejections %v, want one, and the newer thinking kept", got)
	}
}

func TestATemplateThatWantsAlternatingRolesIsLearnt(t *testing.T) {
	r := newRig(t, "chat", true, func(_ *proxy.Config, f *fake.Config) { f.Alternate = true })
	r.agent("s").work(2 * enoughToFold)
	if got := r.provider.Rejections(); len(got) > 1 || r.transport.Stats().Fallbacks > 0 {
		t.Errorf("got rejections %v and %s, want at most one, and no fallback", got, r.transport.Stats())
	}
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
}

func TestAFullDiskFoldsNothingNewAndLosesNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		r.engine.Flush()
		r.full.Store(true)
		for i := range 10 {
			before := r.last().Request
			if i == 5 {
				r.will(calls("", searchCall("zebra")))
			}
			if a.work(1); !extends(r.last().Request, before) {
				t.Fatal("the view changed while nothing could be stored")
			}
		}
		r.wantIn("the log", r.log.String(), errDiskFull.Error())
		r.full.Store(false)
		a.work(1)
		if got := r.last().Request.Tokens; got > rigBudget || len(r.provider.Rejections()) > 0 {
			t.Errorf("got %d tokens and rejections %v, want a fold and none", got, r.provider.Rejections())
		}
		r.wantIn("the store", r.stored(), a.fact(enoughToFold), a.fact(enoughToFold+9))
	})
}

func TestAStoreThatCannotBeReadStillLetsTheAgentWork(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		r.restart()
		if err := r.engine.Store().Close(); err != nil {
			t.Fatal(err)
		}
		a.work(2)
		r.wantIn("the request", r.last().Request.Text(), a.fact(1))
		r.wantIn("the log", r.log.String(), "as it came")
		if got := r.provider.Rejections(); len(got) > 0 {
			t.Errorf("got rejections %v, want none", got)
		}
		r.front.Close()
		r.start()
	})
}

func overflowsWith(status int, message string) option {
	return func(_ *proxy.Config, f *fake.Config) { f.Overflow = &fake.Error{Status: status, Message: message} }
}

func TestAnOverflowInAnyWordsNeverSendsMore(t *testing.T) {
	for name, words := range map[string]option{
		"known":   overflowsWith(http.StatusInternalServerError, "Context size has been exceeded."),
		"unknown": overflowsWith(http.StatusBadRequest, "that is rather a lot"),
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, r *rig) {
				a := r.agent("s").work(enoughToFold)
				r.restart()
				a.work(2)
				log := r.provider.Log()
				for i, e := range log {
					if e.Rejection != nil && log[i+1].Rejection != nil {
						t.Errorf("request %d was refused too: %v", i+1, log[i+1].Rejection)
					}
				}
				if got := r.provider.Rejections(); len(got) == 0 || len(got) > 2 {
					t.Errorf("got rejections %v, want one for each fold at most", got)
				}
				r.wantIn("the view", r.last().Request.Text(), foldMarker)
			}, smallModel, words)
		})
	}
}

func TestASmallerViewThatIsRefusedTooIsNotKept(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(10)
		before := r.last().Request
		r.will(slices.Repeat([]move{refuses}, 10)...)
		log := r.during(func() { a.try() })
		if log[1].Request.Tokens >= log[0].Request.Tokens {
			t.Errorf("got %d tokens after %d, want fewer", log[1].Request.Tokens, log[0].Request.Tokens)
		}
		r.will()
		if a.work(1); !extends(r.last().Request, before) {
			t.Error("the refused fold was kept")
		}
	}, func(c *proxy.Config, _ *fake.Config) { c.Settings.Budget = 100_000 })
}

func TestAFoldThatKeepsBeingRefusedGoesAsItsMarker(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		for r.transport.Stats().Folds == 0 {
			a.work(1)
		}
		r.will(slices.Repeat([]move{func(req *fake.Request) fake.Reply {
			if strings.Contains(req.Text(), "chat recall") {
				return refuses(req)
			}
			return calls("", shellCall)(req)
		}}, 50)...)
		a.work(3)
		r.restart()
		if log := r.during(func() { a.work(1) }); len(log) != 1 {
			t.Errorf("got %d requests, want one; the log has:\n%s", len(log), r.log)
		}
		r.wantIn("the view", r.last().Request.Text(), foldMarker, "history_read")
	})
}

func TestALimitOnImagesFolds(t *testing.T) {
	r := newRig(t, "chat", false, func(c *proxy.Config, f *fake.Config) { c.Settings.Budget, f.MaxImages = 100_000, 4 })
	a := r.agent("s")
	for range 12 {
		r.will(says("I see it."))
		a.ask()
		a.messages = append(a.messages, `{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}`)
	}
	r.wantIn("the view", r.last().Request.Text(), foldMarker)
	r.wantNotIn("the log", r.log.String(), "falling back")
}

func TestAnOverflowInALaterRoundIsRetried(t *testing.T) {
	r := newRig(t, "responses", true, func(c *proxy.Config, _ *fake.Config) { c.Settings.Budget = 100_000 })
	a := r.agent("s").work(8)
	r.will(calls("I will look. ", searchCall("walrus")), gives(fake.Reply{StreamError: "Your input exceeds the context window"}), says("Found."))
	if got := a.ask().text; got != "I will look. Found." {
		t.Errorf("got %q, want the text of both rounds", got)
	}
}
