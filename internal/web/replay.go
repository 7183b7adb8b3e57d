package web

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	// A replay holds a whole session in memory, so only so much is kept, or else
	// the last one used.
	cachedEvents = 120_000
	titleWords   = 3
)

// replay is a session with what its pages share. It never changes once loaded.
type replay struct {
	*engine.Replay
	summary
	version  string
	settings plan.Settings
	points   []point // one for each request
	folds    []int   // the requests that opened a window
	doings   doings

	lastChild map[transcript.ID]*transcript.Entry
}

// summary is what the list says of a session.
type summary struct {
	engine.Savings
	Title     string
	Simulated bool
}

// Saved is the share of tokens that were not sent.
func (s summary) Saved() float64 { return share(s.FullTokens-s.SentTokens, s.FullTokens) }

// Cached is the share of the tokens sent that came from the provider's cache.
func (s summary) Cached() float64 { return share(s.CachedTokens, s.SentTokens) }

// CostShare is the input's cost over that of the full history.
func (s summary) CostShare() float64 { return share(s.Cost, s.FullCost) }

type sessionKey struct {
	owner, id string
	budget    int // asked for in the address, or 0
}

type slot struct {
	key     sessionKey
	version string
	events  int
	load    func() (*replay, error)
}

type cache struct {
	mu        sync.Mutex
	slots     []*slot  // the most recently used last
	summaries sync.Map // from sessionKey to knownSummary
}

type knownSummary struct {
	summary
	version string // without the count of requests, which the list does not read
}

// get loads a version once, however many ask for it together.
func (c *cache) get(key sessionKey, version string, events int, load func() (*replay, error)) (*replay, error) {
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

func versionOf(requests int, sessions ...store.SessionInfo) string {
	h := fnv.New64a()
	for _, s := range sessions {
		fmt.Fprintln(h, s.ID, s.Leaf, s.Events, s.Folds, s.Updated.UnixNano(), expired(s))
	}
	return fmt.Sprintf("%x-%d", h.Sum64(), requests)
}

// sessionVersion counts requests too, since one is stored after its events.
func (v *viewer) sessionVersion(ctx context.Context, owner, id string) (version string, events int, err error) {
	info, err := v.engine.Store().Session(ctx, owner, id)
	if err != nil {
		return "", 0, err
	}
	requests, err := v.engine.Store().Requests(ctx, owner, id)
	return versionOf(len(requests), info), info.Events, err
}

func (v *viewer) replay(ctx context.Context, key sessionKey) (*replay, error) {
	version, events, err := v.sessionVersion(ctx, key.owner, key.id)
	if err != nil {
		return nil, err
	}
	return v.cache.get(key, version, events, func() (*replay, error) {
		// Others may be waiting for this load, so it outlives its first visitor.
		r, err := v.load(context.WithoutCancel(ctx), key)
		if err == nil {
			r.version = version
		}
		return r, err
	})
}

func (v *viewer) load(ctx context.Context, key sessionKey) (*replay, error) {
	stored, err := v.engine.Replay(ctx, key.owner, key.id)
	if err != nil {
		return nil, err
	}
	r := &replay{Replay: stored, settings: v.settings, lastChild: map[transcript.ID]*transcript.Entry{}}
	for _, e := range stored.Entries {
		if e.Reply != transcript.SpillFile {
			r.lastChild[e.Parent] = e
		}
	}
	if n := len(stored.Requests); n > 0 {
		if terms := engine.TermsOf(stored.Requests[n-1]); terms.Budget > 0 {
			r.settings.Budget, r.settings.Mode, r.settings.KeepFirst = terms.Budget, terms.Mode, terms.KeepFirst
		}
	}
	if !stored.Proxied() {
		r.settings.Budget = cmp.Or(key.budget, r.settings.Budget)
		stored.Simulate(r.settings)
	}
	r.summary = summary{Title: title(stored.Entries), Simulated: stored.Simulated}
	var before transcript.Request
	full := 0
	for i, request := range stored.Requests {
		var one engine.Savings
		one.Add(request, before)
		r.Merge(one)
		// A request that only answered a recall has no full history to stand against.
		full = cmp.Or(one.FullTokens, full)
		r.points = append(r.points, point{Request: i + 1, Full: full, Sent: one.SentTokens, Cached: one.CachedTokens})
		if request.Window > 1 && request.Window != before.Window {
			r.folds = append(r.folds, i)
		}
		before = request
	}
	r.Folds, r.doings = len(r.folds), doingsOf(stored)
	if key.budget == 0 {
		v.cache.summaries.Store(key, knownSummary{r.summary, versionOf(0, stored.Info)})
	}
	return r, nil
}

// title is the start of the user's first request, passing over a greeting or
// a command if more follows.
func title(entries []*transcript.Entry) (first string) {
	for _, e := range entries {
		for i := range e.Events {
			if ev := &e.Events[i]; ev.Origin == transcript.Typed && ev.Text != "" {
				text := line(clean(ev.Text), lineChars)
				if first = cmp.Or(first, text); len(strings.Fields(text)) >= titleWords || textutil.Chars(text) > 8*titleWords {
					return text
				}
			}
		}
	}
	return first
}

// reply gives what the model answered to a request. Of several tries it takes the last.
func (r *replay) reply(request transcript.Request) []placed {
	var events []placed
	for e := r.lastChild[request.Leaf]; e != nil && (e.Role == transcript.Assistant || e.Bookkeeping()); e = r.lastChild[e.ID] {
		if !e.Bookkeeping() {
			events = appendEvents(events, e)
		}
	}
	return events
}

// firstWith gives the first request whose history holds an event, or -1.
func (r *replay) firstWith(ref transcript.Ref) int {
	after := map[transcript.ID]bool{}
	for _, e := range r.Entries { // parents are stored first
		if after[e.Parent] || slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Ref == ref }) {
			after[e.ID] = true
		}
	}
	return slices.IndexFunc(r.Replay.Requests, func(q transcript.Request) bool { return after[q.Leaf] })
}
