package proxy_test

import (
	"strings"
	"testing"
	"time"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// stalled makes the agent's next request while the disk is stalled, and reports
// whether the provider got it within patience.
func (a *agent) stalled(patience time.Duration) (sent bool) {
	arrived, answered := make(chan struct{}), make(chan struct{})
	a.engine.Flush()
	a.will(func(req *fake.Request) fake.Reply {
		close(arrived)
		return calls("", shellCall)(req)
	})
	a.disk.Lock()
	go func() {
		defer close(answered)
		resp, err := a.post(a.t.Context(), a.path(), a.body())
		if err != nil {
			a.t.Error(err)
			return
		}
		resp.Body.Close()
	}()
	select {
	case <-arrived:
		sent = true
	case <-time.After(patience):
	}
	select {
	case <-answered:
		a.t.Error("the client had an answer before its request was durable")
	case <-time.After(100 * time.Millisecond):
	}
	a.disk.Unlock()
	<-answered
	return sent
}

func TestAViewThatOnlyGrowsIsSentWhileItIsStored(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(2)
		if !a.stalled(5 * time.Second) {
			t.Error("the provider waited for the disk")
		}
		r.wantIn("the store", r.stored(), a.fact(1))
	})
}

func TestNothingIsOmittedBeforeItIsDurable(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		if r.agent("s").untilFold().stalled(100 * time.Millisecond) {
			t.Error("a new fold was sent before its request was stored")
		}
		a := r.agent("spills").work(2)
		a.ask()
		a.answer(strings.Repeat("one more line of a long log\n", 1000))
		if a.stalled(100 * time.Millisecond) {
			t.Error("a preview was sent before its result was stored")
		}
	})
}
