package web

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
)

func TestCacheLoadsAVersionOnceAndStaysBounded(t *testing.T) {
	var c cache
	var loaded []string
	for _, step := range []string{"a1", "a1", "a2", "b1", "a2", "c1", "a2", "b1"} {
		_, _ = c.get(t.Context(), sessionKey{id: step[:1]}, step[1:], cachedEvents*2/5, func(context.Context) (*loading, error) {
			loaded = append(loaded, step)
			return &loading{}, nil
		})
	}
	if want := []string{"a1", "a2", "b1", "c1", "b1"}; !slices.Equal(loaded, want) {
		t.Errorf("loaded %v, want %v", loaded, want)
	}
}

func TestLogIsShownWhileASlowSimulationRuns(t *testing.T) {
	s := newSite(t, testBudget)
	v := &viewer{engine: s.Engine}
	key := sessionKey{owner: owner, id: s.ingest(messages(3, ""))}
	version, events, err := v.sessionVersion(t.Context(), key.owner, key.id)
	if err != nil {
		t.Fatal(err)
	}
	slow, meanwhile := &loading{done: make(chan struct{}), timedOut: make(chan struct{})}, &timeline{version: unfinished}
	slow.best.Store(meanwhile)
	close(slow.timedOut)
	_, _ = v.cache.get(t.Context(), key, version, events, func(context.Context) (*loading, error) { return slow, nil })
	if got, err := v.timeline(t.Context(), key, false); got != meanwhile {
		t.Errorf("got %v and error %v, want the unfinished replay", got, err)
	}
}

func TestWorkStopsOnceItIsNeitherCachedNorAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		visit := func(version string) (work context.Context, leave func()) {
			ctx, leave := context.WithCancel(t.Context())
			_, _ = c.get(ctx, sessionKey{id: "a"}, version, 1, func(life context.Context) (*loading, error) {
				work = life
				return &loading{}, nil
			})
			return work, leave
		}
		check := func(when string, work context.Context, want error) {
			t.Helper()
			synctest.Wait()
			if got := work.Err(); !errors.Is(got, want) {
				t.Errorf("%s: got %v, want %v", when, got, want)
			}
		}
		work, leave := visit("1")
		leave()
		check("cached", work, nil)
		_, leave = visit("1")
		visit("2")
		check("replaced, but awaited", work, nil)
		leave()
		check("replaced and left", work, context.Canceled)
	})
}

func TestOnlyALongSimulationQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := &viewer{simulating: make(chan struct{}, 1)}
		v.simulating <- struct{}{}
		finished := make(chan int, 2)
		for _, events := range []int{shortSimulated, shortSimulated + 1} {
			go func() {
				stored := &replay.Session{}
				stored.Info.Events = events
				_, _ = v.simulate(t.Context(), stored, plan.Defaults(testBudget))
				finished <- events
			}()
		}
		synctest.Wait()
		if n := len(finished); n != 1 || <-finished != shortSimulated {
			t.Fatalf("%d finished with no place free, want only the short one", n)
		}
		<-v.simulating
		<-finished
		if n := len(v.simulating); n != 0 {
			t.Errorf("%d places are still taken, want 0", n)
		}
	})
}
