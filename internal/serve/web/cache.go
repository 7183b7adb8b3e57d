package web

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/store"
)

const (
	// cachedEvents bounds the sessions held in memory. The one used last is
	// kept whatever its size.
	cachedEvents = 120_000
	// patience is how long a page waits for a simulation.
	patience = 2 * time.Second
	// Only so many long simulations run at once. A short one does not wait for them.
	simulations    = 2
	shortSimulated = 3000 // events
	// unfinished is the version of a page that the script should ask for again.
	unfinished = "unfinished"
)

type sessionKey struct {
	owner, id string
	budget    int // asked for in the address, or 0
}

type slot struct {
	key     sessionKey
	version string
	events  int
	load    func() (*loading, error)

	// users counts the visitors that wait for the slot, and the cache while it
	// holds it. At zero its work is stopped. It is guarded by cache.mu.
	users int
	stop  context.CancelFunc
}

func (s *slot) release() {
	s.users--
	if s.users == 0 {
		s.stop()
	}
}

type cache struct {
	mu        sync.Mutex
	slots     []*slot  // the most recently used last
	summaries sync.Map // from sessionKey to knownSummary
}

type knownSummary struct {
	summary
	version string
}

// get loads a version once, however many ask for it together. The context of
// load outlives ctx while the version is cached, or its other visitors remain.
func (c *cache) get(ctx context.Context, key sessionKey, version string, events int, load func(context.Context) (*loading, error)) (*loading, error) {
	c.mu.Lock()
	var s *slot
	if i := slices.IndexFunc(c.slots, func(old *slot) bool { return old.key == key && old.version == version }); i >= 0 {
		s = c.slots[i]
	} else {
		life, stop := context.WithCancel(context.WithoutCancel(ctx))
		s = &slot{key: key, version: version, events: events, stop: stop, load: sync.OnceValues(func() (*loading, error) { return load(life) })}
	}
	s.users += 2 // this visitor, and its new place in the cache
	c.drop(func(old *slot) bool { return old.key == key })
	for _, old := range c.slots {
		events += old.events + 1
	}
	c.drop(func(old *slot) bool {
		over := events > cachedEvents
		events -= old.events + 1
		return over
	})
	c.slots = append(c.slots, s)
	c.mu.Unlock()
	context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.release()
	})

	r, err := s.load()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drop(func(old *slot) bool { return old == s })
	}
	return r, err
}

// drop removes the unwanted slots. It tests each once, the least recently used first.
func (c *cache) drop(unwanted func(*slot) bool) {
	var kept []*slot
	for _, s := range c.slots {
		if unwanted(s) {
			s.release()
		} else {
			kept = append(kept, s)
		}
	}
	c.slots = kept
}

func versionOf(sessions ...store.SessionInfo) string {
	h := fnv.New64a()
	for _, s := range sessions {
		fmt.Fprintln(h, s, s.Expired(time.Now()))
	}
	return fmt.Sprintf("%x", h.Sum64())
}

// sessionVersion also changes with a new record or request, and with a purge.
func (v *viewer) sessionVersion(ctx context.Context, owner, id string) (version string, events int, err error) {
	info, err := v.engine.Store().Session(ctx, owner, id)
	if err != nil {
		return "", 0, err
	}
	// Asking from beyond the end gives the cursor without the rows.
	changes, err := v.engine.Store().Changes(ctx, owner, id, store.Cursor{Record: math.MaxInt64, Request: math.MaxInt64})
	at := changes.Next
	return fmt.Sprintf("%s-%d-%d-%d", versionOf(info), at.Record, at.Request, at.Erasures), info.Events, err
}

// timeline gives a session, simulated if need be. If somebody is waiting and the
// simulation takes too long, it gives the log as it is, marked Simulating.
func (v *viewer) timeline(ctx context.Context, key sessionKey, background bool) (*timeline, error) {
	version, events, err := v.sessionVersion(ctx, key.owner, key.id)
	if err != nil {
		return nil, err
	}
	l, err := v.cache.get(ctx, key, version, events, func(life context.Context) (*loading, error) { return v.load(life, key, version) })
	if err != nil {
		return nil, err
	}
	timedOut := l.timedOut
	if background {
		timedOut = nil
	}
	select {
	case <-l.done:
	case <-timedOut:
	case <-ctx.Done():
	}
	return l.best.Load(), nil
}

// loading is a timeline that may yet be replaced by its simulation.
type loading struct {
	best           atomic.Pointer[timeline]
	done, timedOut chan struct{}
}

func (v *viewer) load(ctx context.Context, key sessionKey, version string) (*loading, error) {
	stored, err := replay.Load(ctx, v.engine.Store(), key.owner, key.id)
	if err != nil {
		return nil, err
	}
	settings := v.Settings
	if n := len(stored.Requests); n > 0 {
		if terms := stored.Requests[n-1].Terms(); terms.Budget > 0 {
			settings.Budget, settings.Mode, settings.KeepFirst, settings.MaxMessages = terms.Budget, plan.Mode(terms.Mode), terms.KeepFirst, terms.MaxMessages
		}
	}
	l := &loading{done: make(chan struct{}), timedOut: make(chan struct{})}
	finish := func(shown *replay.Session) {
		r := newTimeline(shown, stored, settings, version)
		if key.budget == 0 {
			v.cache.summaries.Store(key, knownSummary{r.summary, version})
		}
		l.best.Store(r)
		close(l.done)
	}
	if len(replay.Proxied(stored.Requests)) > 0 {
		finish(stored)
		return l, nil
	}
	settings.Budget = cmp.Or(key.budget, settings.Budget)
	meanwhile := newTimeline(&replay.Session{Info: stored.Info, Entries: stored.Entries}, stored, settings, unfinished)
	meanwhile.Simulating = true
	l.best.Store(meanwhile)
	time.AfterFunc(patience, func() { close(l.timedOut) })
	go func() {
		if simulated, err := v.simulate(ctx, stored, settings); err == nil {
			finish(simulated)
		}
	}()
	return l, nil
}

// simulate queues a long session behind the others. It fails only if ctx ends.
func (v *viewer) simulate(ctx context.Context, stored *replay.Session, settings plan.Settings) (*replay.Session, error) {
	if stored.Info.Events > shortSimulated {
		done, err := v.queueToSimulate(ctx)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	return stored.Simulate(ctx, settings)
}

func (v *viewer) queueToSimulate(ctx context.Context) (done func(), err error) {
	select {
	case v.simulating <- struct{}{}:
		return func() { <-v.simulating }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
