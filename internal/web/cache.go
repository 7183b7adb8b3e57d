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

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store"
)

const (
	// A replay holds a whole session in memory, so only so much is kept, or else
	// the last one used.
	cachedEvents = 120_000
	// patience is how long a page waits for a simulation.
	patience = 2 * time.Second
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

// get loads a version once, however many ask for it together.
func (c *cache) get(key sessionKey, version string, events int, load func() (*loading, error)) (*loading, error) {
	c.mu.Lock()
	s := &slot{key, version, events, sync.OnceValues(load)}
	if i := slices.IndexFunc(c.slots, func(old *slot) bool { return old.key == key }); i >= 0 {
		if c.slots[i].version == version {
			s = c.slots[i]
		}
		c.slots = slices.Delete(c.slots, i, i+1)
	}
	for i, old := range slices.Backward(c.slots) {
		if events += old.events + 1; events > cachedEvents {
			c.slots = slices.Delete(c.slots, 0, i+1)
			break
		}
	}
	c.slots = append(c.slots, s)
	c.mu.Unlock()

	r, err := s.load()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.slots = slices.DeleteFunc(c.slots, func(old *slot) bool { return old == s })
	}
	return r, err
}

func expired(s store.SessionInfo) bool { return !s.Expires.IsZero() && !time.Now().Before(s.Expires) }

func versionOf(sessions ...store.SessionInfo) string {
	h := fnv.New64a()
	for _, s := range sessions {
		fmt.Fprintln(h, s, expired(s))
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

// replay gives a session, simulated if need be. If somebody is waiting and the
// simulation takes too long, it gives the log as it is, marked Simulating.
func (v *viewer) replay(ctx context.Context, key sessionKey, background bool) (*replay, error) {
	version, events, err := v.sessionVersion(ctx, key.owner, key.id)
	if err != nil {
		return nil, err
	}
	l, err := v.cache.get(key, version, events, func() (*loading, error) {
		// Others may be waiting for this load, so it outlives its first visitor.
		return v.load(context.WithoutCancel(ctx), key, version)
	})
	if err != nil {
		return nil, err
	}
	impatient := l.impatient
	if background {
		impatient = nil
	}
	select {
	case <-l.done:
	case <-impatient:
	case <-ctx.Done():
	}
	return l.best.Load(), nil
}

// loading is a replay that may yet be replaced by its simulation.
type loading struct {
	best            atomic.Pointer[replay]
	done, impatient chan struct{}
}

func (v *viewer) load(ctx context.Context, key sessionKey, version string) (*loading, error) {
	stored, err := v.engine.Replay(ctx, key.owner, key.id)
	if err != nil {
		return nil, err
	}
	settings := v.settings
	if n := len(stored.Requests); n > 0 {
		if terms := engine.TermsOf(stored.Requests[n-1]); terms.Budget > 0 {
			settings.Budget, settings.Mode, settings.KeepFirst = terms.Budget, terms.Mode, terms.KeepFirst
		}
	}
	l := &loading{done: make(chan struct{}), impatient: make(chan struct{})}
	finish := func() {
		r := newReplay(stored, settings, version)
		if key.budget == 0 {
			v.cache.summaries.Store(key, knownSummary{r.summary, version})
		}
		l.best.Store(r)
		close(l.done)
	}
	if stored.Proxied() {
		finish()
		return l, nil
	}
	settings.Budget = cmp.Or(key.budget, settings.Budget)
	meanwhile := newReplay(&engine.Replay{Info: stored.Info, Entries: stored.Entries}, settings, unfinished)
	meanwhile.Simulating = true
	l.best.Store(meanwhile)
	time.AfterFunc(patience, func() { close(l.impatient) })
	go func() {
		stored.Simulate(settings)
		finish()
	}()
	return l, nil
}
