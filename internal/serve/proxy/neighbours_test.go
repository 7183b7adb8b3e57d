package proxy_test

import (
	"fmt"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func TestOtherSessionsDoNotChangeAView(t *testing.T) {
	views := func(api string, others int) (all []string) {
		r := newRig(t, api, false, inMode(plan.Notes))
		r.engine.SetCacheBytes(1) // so that each session pushes the others out
		a := r.agent("s")
		for i := range 3 * enoughToFold {
			if i == 2*enoughToFold { // a rewind by one iteration
				a.messages = a.messages[:len(a.messages)-2]
			}
			call := shellCall
			call.ID = fmt.Sprint("call_", i)
			r.will(gives(fake.Reply{Calls: []fake.Call{call}}))
			a.work(1)
			all = append(all, r.last().Request.Text())
			for other := range others {
				r.agent(fmt.Sprint("other", other)).try()
			}
		}
		return all
	}
	for _, api := range []string{"anthropic", "chat"} {
		alone, crowded := views(api, 0), views(api, 4)
		for i := range alone {
			if alone[i] != crowded[i] {
				t.Fatalf("%s, request %d: got\n%s\nwant\n%s", api, i, crowded[i], alone[i])
			}
		}
	}
}

func TestOtherSessionsDoNotTakeTheNoticeOfAPurge(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		r.engine.SetCacheBytes(1)
		a := r.agent("s")
		a.ask()
		a.answer(privateResult)
		a.work(2).purge()
		a.work(1)
		before := r.last().Request
		for other := range 4 {
			r.agent(fmt.Sprint("other", other)).try()
		}
		if a.work(1); !extends(r.last().Request, before) {
			t.Errorf("got\n%s\nwant it to extend\n%s", r.last().Request.Text(), before.Text())
		}
		r.wantClean()
	})
}
