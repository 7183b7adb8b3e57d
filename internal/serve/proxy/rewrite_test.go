package proxy_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

const placeholder = "[Old tool result content cleared]"

var resultText = regexp.MustCompile(`"and so the long work[^"]*"`)

// rewrites give the messages that a client sends for its nth request, from all
// that it has. starts has the index at which each iteration begins.
var rewrites = map[string]func(all []string, starts []int, n int) []string{
	"appends": func(all []string, _ []int, _ int) []string { return all },
	"clears": func(all []string, starts []int, n int) []string {
		for i := 0; n > 5 && i < starts[n-5]; i++ {
			all[i] = resultText.ReplaceAllString(all[i], quoted(placeholder))
		}
		return all
	},
	"slides": func(all []string, starts []int, n int) []string {
		if n > 15 {
			return slices.Delete(all, 1, starts[n-15])
		}
		return all
	},
	"stamps": func(all []string, _ []int, n int) []string {
		all[0] = strings.Replace(all[0], "Mend", fmt.Sprintf("It is 10:%02d. Mend", n), 1)
		return all
	},
}

// rewriting is what a client's run came to.
type rewriting struct {
	folds, events int
	cost          float64
}

// rewrite runs a client for 50 requests, with a restart half-way if it names its session.
func (r *rig) rewrite(session string, change func([]string, []int, int) []string) (run rewriting, a *agent) {
	const requests = 50
	a = r.agent(session)
	all, starts := a.messages, []int{}
	for n := range requests {
		if n == requests/2 && session != "" {
			r.restart()
		}
		r.will(gives(fake.Reply{Text: fmt.Sprintf("Step %d. ", n) + strings.Repeat("I go on with the work. ", 30), Calls: []fake.Call{shellCall}}))
		a.messages = change(slices.Clone(all), starts, n)
		sent := len(a.messages)
		a.work(1)
		starts, all = append(starts, len(all)), append(all, a.messages[sent:]...)
	}
	a.messages = change(all, starts, requests)
	for _, x := range r.provider.Log() {
		run.cost += 0.1*float64(x.Usage.CacheRead) + 1.25*float64(x.Usage.Prompt-x.Usage.CacheRead)
	}
	r.engine.Flush()
	for _, s := range orFail(r.engine.Store().Sessions(r.t.Context(), ""))(r.t) {
		run.folds, run.events = run.folds+s.Folds, run.events+s.Events
	}
	return run, a
}

func TestAClientThatRewritesItsHistoryKeepsItsFoldsAndOriginals(t *testing.T) {
	for api, session := range map[string]string{"anthropic": "s", "chat": "", "responses": "s"} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			appending, _ := newRig(t, api, false).rewrite(session, rewrites["appends"])
			for _, name := range []string{"clears", "slides", "stamps"} {
				alone, _ := newRig(t, api, false, func(c *proxy.Config, _ *fake.Config) { c.Shadow = true }).rewrite(session, rewrites[name])
				r := newRig(t, api, false)
				got, a := r.rewrite(session, rewrites[name])
				t.Logf("a client that %s: %+v; without us it costs %.0f; one that appends: %+v", name, got, alone.cost, appending)
				if got.folds == 0 || got.folds > 2*appending.folds || got.events > appending.events*5/4 || got.cost > alone.cost {
					t.Errorf("a client that %s has too many folds or events, or costs more than without us", name)
				}
				r.wantIn("a search", a.recalled(searchCall(`"`+a.fact(8)+`"`)).Text, "walrus")
				r.wantClean()
			}
		})
	}
}

func TestWhatTheClientClearedIsNotPutBack(t *testing.T) {
	eachWay(t, func(_ *testing.T, r *rig) {
		a := r.agent("s").work(5)
		at := slices.IndexFunc(a.messages, resultText.MatchString)
		a.messages[at] = resultText.ReplaceAllString(a.messages[at], quoted(placeholder))
		a.will(says("Done."))
		a.try()
		r.wantIn("the view", r.last().Request.Text(), placeholder)
		r.wantNotIn("the view", r.last().Request.Text(), a.fact(0))
		r.wantNotIn("the store", r.stored(), placeholder)
	})
}

func TestAnEditThatSaysSomethingNewIsStored(t *testing.T) {
	r := newRig(t, "chat", false)
	a := r.agent("s").work(3).say("Use tabs.").work(3)
	at := slices.IndexFunc(a.messages, func(m string) bool { return strings.Contains(m, "Use tabs.") })
	a.messages[at] = strings.Replace(a.messages[at], "tabs", "spaces", 1)
	a.work(1)
	r.wantIn("the store", r.stored(), "Use spaces.")
}
