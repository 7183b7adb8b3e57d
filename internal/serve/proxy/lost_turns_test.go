package proxy_test

import (
	"bytes"
	"slices"
	"testing"

	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// The client's copy of a reply has the thinking of its hidden turns, but not their
// calls. Each mishap sends that copy to the provider in place of the turns.
func TestAReplyStaysUsableWithoutItsHiddenTurns(t *testing.T) {
	replies := map[string][]move{
		"a hidden round":      {calls("", searchCall(privateName))},
		"beside its own call": {calls("", searchCall(privateName), shellCall)},
	}
	for name, tc := range map[string]struct {
		diskFull bool // during the recall
		mishap   func(*rig)
		refusals int  // at most, in the two requests after it
		known    bool // the proxy still knows of the turns, so Responses needs no refusal
	}{
		"every view is refused": {known: true, refusals: 1, mishap: func(r *rig) {
			r.will(slices.Repeat([]move{refusesViews}, 10)...)
		}},
		"the turns are purged":        {known: true, refusals: 1, mishap: (*rig).purge},
		"the turns were never stored": {diskFull: true, refusals: 1, mishap: (*rig).restart},
		"the session is purged": {refusals: 2, mishap: func(r *rig) {
			orFail(r.elsewhere().PurgeSession(r.t.Context(), "", "s"))(r.t)
		}},
		"the store cannot be read": {refusals: 2, mishap: func(r *rig) {
			r.restart()
			if err := r.engine.Store().Close(); err != nil {
				r.t.Fatal(err)
			}
		}},
	} {
		for reply, moves := range replies {
			t.Run(name+"/"+reply, func(t *testing.T) {
				eachWay(t, func(t *testing.T, r *rig) {
					a := r.agent("s")
					a.ask()
					a.answer(privateResult)
					r.engine.Flush()
					r.full.Store(tc.diskFull)
					r.will(moves...)
					a.work(1)
					r.engine.Flush()
					r.full.Store(false)

					tc.mishap(r)
					a.work(2)
					want := tc.refusals
					if tc.known && r.api == "responses" {
						want = 0
					}
					if got := r.provider.Rejections(); len(got) > want {
						t.Errorf("got rejections %v, want at most %d", got, want)
					}
				})
			})
		}
	}
}

// refusesViews takes only the client's own request, which lacks our tools.
func refusesViews(req *fake.Request) fake.Reply {
	if bytes.Contains(req.Body, []byte("history_read")) {
		return refuses(req)
	}
	return calls("", shellCall)(req)
}
