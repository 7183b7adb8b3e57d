package proxy_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func noTools(c *proxy.Config, _ *fake.Config) { c.NoTools = true }

// extends reports whether after starts with all of before.
func extends(after, before *fake.Request) bool {
	n := len(before.Messages)
	return after.System == before.System && slices.Equal(after.Tools, before.Tools) &&
		len(after.Messages) >= n && reflect.DeepEqual(after.Messages[:n], before.Messages)
}

func TestARequestThatNeedsNoChangeGoesByteForByte(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.tools, a.extra = []string{"shell", "mcp__unelide__history_search", "mcp__unelide__history_read"}, "\"metadata\" :\n{\"user_id\":\"\\u00e9\"},"
		for range 3 {
			want := a.body()
			a.work(1)
			if got := string(r.last().Request.Body); got != want {
				t.Fatalf("the provider got\n%s\nwant\n%s", got, want)
			}
		}
		r.wantClean()
	})
}

func TestALongJobStaysInBudgetAndOnlyGrowsBetweenFolds(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(calls("Two at once.", shellCall, shellCall), calls("", shellCall, shellCall, shellCall))
		log := r.during(func() { a.work(32) })
		changes := 0
		for i, e := range log {
			if e.Request.Tokens > rigBudget {
				t.Errorf("request %d has %d tokens, want at most %d", i, e.Request.Tokens, rigBudget)
			}
			if i > 0 && !extends(e.Request, log[i-1].Request) {
				changes++
			}
		}
		stats := r.transport.Stats()
		if changes < 3 || changes > 8 || changes != stats.Folds {
			t.Errorf("the prefix changed %d times in %d folds, want the same number, from 3 to 8", changes, stats.Folds)
		}
		r.wantIn("the view", r.last().Request.Text(), "never touch the vendor folder", foldMarker, a.fact(30))
		r.wantIn("the body", string(r.last().Request.Body), r.pick(`"ttl":"1h"`, "", ""))
		r.wantIn("the summary", stats.String(), "32 requests", "saved")
		r.wantClean()
	})
}

func TestARestartGivesTheSameBytesAndAWarmCache(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(enoughToFold)
		a.try()
		before := r.last()
		r.restart()
		a.try()
		after := r.last()
		if string(after.Request.Body) != string(before.Request.Body) {
			t.Errorf("after a restart the provider got\n%s\nwant\n%s", after.Request.Body, before.Request.Body)
		}
		if u := after.Usage; u.CacheRead < u.Prompt*9/10 {
			t.Errorf("got usage %+v, want nine tenths read from the cache", u)
		}
		a.work(enoughToFold)
		if got := strings.Count(r.stored(), a.fact(0)); got != 1 {
			t.Errorf("the first result is stored %d times, want once", got)
		}
		r.wantClean()
	})
}

func TestAnAnswerIsStoredOnceAndTrueRepeatsAreKept(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		r.will(says("First answer."), says("Second answer."), says("Last answer."))
		a.ask()
		a.say("Go on.").ask()
		a.say("Go on.").ask()
		for text, want := range map[string]int{"First answer.": 1, "Last answer.": 1, "Go on.": 2} {
			if got := strings.Count(r.stored(), text); got != want {
				t.Errorf("%q is stored %d times, want %d", text, got, want)
			}
		}
	})
}

func TestAHugeFixedPromptDoesNotFoldOnEveryRequest(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		a.system = strings.Repeat("Always be careful with the work. ", 800)
		a.work(20)
		if got := r.transport.Stats().Folds; got > 5 {
			t.Errorf("got %d folds in 20 requests, want at most 5", got)
		}
		if got := strings.Count(r.log.String(), "too little of the budget"); got != 1 || len(r.provider.Rejections()) > 0 {
			t.Errorf("got %d warnings and rejections %v, want one and none", got, r.provider.Rejections())
		}
	})
}

func TestWithoutAReaderNoMarkerNamesOne(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		r.agent("s").work(enoughToFold)
		r.wantIn("the view", r.last().Request.Text(), foldMarker)
		r.wantNotIn("the body", string(r.last().Request.Body), "history_read", "history_search")
		r.wantIn("the log", r.log.String(), "no history_read tool")
	}, noTools)
}

func TestCountingCountsTheViewAndStoresNothing(t *testing.T) {
	for api, suffix := range map[string]string{"anthropic": "/count_tokens", "responses": "/input_tokens"} {
		r := newRig(t, api, false)
		a := r.agent("s")
		for range enoughToFold {
			a.work(1)
			got := gjson.Get(a.send(a.path()+suffix, a.body()).raw, "input_tokens").Int()
			r.wantNotIn("the store", r.stored(), a.fact(a.results-1))
			a.try()
			if want := r.last().Request.Tokens; int(got) != want {
				t.Errorf("%s: counted %d tokens, and then sent %d", api, got, want)
			}
		}
		r.wantIn("the view", r.last().Request.Text(), foldMarker)
		r.wantClean()
	}
}

func TestTheProvidersOwnCompactionSurvivesFolds(t *testing.T) {
	for api, block := range map[string]string{
		"anthropic": `{"role":"assistant","content":[{"type":"compaction","content":"All that went before."},{"type":"text","text":"Next."}]}`,
		"responses": `{"type":"compaction","encrypted_content":"c2VhbGVk"}`,
	} {
		r := newRig(t, api, true)
		a := r.agent("s").work(2)
		a.messages = append(a.messages, block)
		a.say("Carry on.").work(2 * enoughToFold)
		body := string(r.last().Request.Body)
		if at := strings.Index(body, block); at < 0 || strings.Index(body, foldMarker) < at {
			t.Errorf("%s: got %.3000s, want the compaction whole, and a fold after it", api, body)
		}
		r.wantClean()
	}
}

func TestWhatIsNotOursToChangePassesThrough(t *testing.T) {
	r := newRig(t, "responses", false)
	a := r.agent("s")
	a.header.Set(proxy.SessionHeader, "s")
	a.extra = `"previous_response_id":"resp_1",`
	for _, body := range []string{a.body(), `{"model":"gpt-5.5","input":[`, `{"model":"gpt-5.5","input":[]}`, `{"model":"gpt-5.5","input":[7]}`, ""} {
		log := r.during(func() { a.send(a.path(), body) })
		if len(log) != 1 || string(log[0].Request.Body) != body || log[0].Request.Header.Get(proxy.SessionHeader) != "" {
			t.Errorf("%q went out %d times, last as %q; want once, as it came, without our header", body, len(log), r.last().Request.Body)
		}
	}
	if got := a.send("/v1/embeddings", "{}").status; got != http.StatusNotFound {
		t.Errorf("another route got status %d, want the provider's 404", got)
	}
}

func TestShadowChangesNothingAndReports(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s")
		for range 2 * enoughToFold {
			want := a.body()
			if a.work(1); string(r.last().Request.Body) != want {
				t.Fatalf("the provider got %.2000s, want the client's bytes", r.last().Request.Body)
			}
		}
		if s := r.transport.Stats(); s.Folds == 0 || s.SentTokens >= s.FullTokens {
			t.Errorf("got %+v, want folds and fewer tokens", s)
		}
		r.wantIn("the summary", r.transport.Stats().String(), "would have saved")
		r.wantIn("the store", r.stored(), a.fact(0))
		r.wantClean()

		r.config.Shadow = false
		r.restart()
		a.work(3)
		r.wantIn("the view once shadow is off", r.last().Request.Text(), foldMarker)
		if got := r.provider.Rejections(); len(got) > 1 {
			t.Errorf("got rejections %v, want at most one, for the thinking so far", got)
		}
	}, func(c *proxy.Config, _ *fake.Config) { c.Shadow = true })
}

func TestSavingsUseTheProvidersFiguresAndShowALoss(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(2)
		r.wantIn("the summary when we only added tools", r.transport.Stats().String(), "lost", "% more")
		for r.transport.Stats().Folds == 0 && a.results < enoughToFold {
			a.work(1)
		}
		r.wantIn("the summary just after a fold", r.transport.Stats().String(), "1 fold", "% more")
		want := 0
		for _, e := range r.provider.Log() {
			want += e.Usage.Prompt
		}
		if got := r.transport.Stats().SentTokens; got != want {
			t.Errorf("got %d tokens sent, want the provider's %d", got, want)
		}
	})
}
