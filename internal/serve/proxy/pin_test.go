package proxy_test

import (
	"net/http"
	"testing"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestHeaderPinsAMessageForGood(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(1)
		a.header.Set(proxy.PinHeader, "last")
		a.work(1) // the request ends with the first result
		if got := r.last().Request.Header.Get(proxy.PinHeader); got != "" {
			t.Errorf("the header was forwarded as %q", got)
		}
		a.header.Del(proxy.PinHeader)
		r.restart()
		a.work(enoughToFold)
		var results string
		for _, m := range r.last().Request.Messages {
			for _, result := range m.Results {
				results += result.Text
			}
		}
		r.wantIn("the results in view", results, a.fact(0))
		r.wantNotIn("the results in view", results, a.fact(1))
		r.wantClean()
	})
}

func TestBadPinIsRefused(t *testing.T) {
	r := newRig(t, "chat", false)
	for _, value := range []string{"first", "99", "-99", "0,x"} {
		a := r.agent("s")
		a.header.Set(proxy.PinHeader, value)
		var got outcome
		if sent := r.during(func() { got = a.try() }); got.status != http.StatusBadRequest || len(sent) > 0 {
			t.Errorf("%q: got status %d and %d requests upstream, want 400 and none", value, got.status, len(sent))
		}
	}
}

func TestSearchByRoleFindsWordsInAResult(t *testing.T) {
	r := newRig(t, "anthropic", false)
	a := r.agent("s")
	for _, output := range []string{"<system-reminder>\nThe user sent a new message while you were working:\nspare the walrus\n</system-reminder>", "a walrus swims"} {
		r.will(calls("", fake.Call{Name: "shell"}))
		a.ask()
		a.answer("ok\n" + output)
	}
	a.work(enoughToFold)
	found := a.recalled(fake.Call{Name: "history_search", Arguments: `{"query":"walrus","role":"user"}`}).Text
	r.wantIn("the hits", found, "spare the walrus", "shell result")
	r.wantNotIn("the hits", found, "swims")
}
