// Package replay looks back at what a session was sent, or would have been.
//
// [Play] plans a history's requests one after another. [Load] reads a stored
// session, with the requests that it really had. A [History] holds the terms of a
// simulation, so that eval, doctor, stats and the viewer give one answer.
package replay

import (
	"iter"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// Requests finds the model calls in a history. For each reply it gives the
// number of entries that came before it.
func Requests(history []*transcript.Entry) (lengths []int) {
	var reply *transcript.Entry // the first entry of the latest
	adjacent := false
	for i, e := range history {
		if e.Bookkeeping() {
			continue
		}
		if e.Role == transcript.Assistant && !SameCall(reply, e, adjacent) {
			lengths, reply = append(lengths, i), e
		}
		adjacent = e.Role == transcript.Assistant
	}
	return lengths
}

// SameCall reports whether one model call wrote both the reply that starts at
// first and the later assistant entry e. No request came between adjacent
// replies, unless their source names them apart.
func SameCall(first, e *transcript.Entry, adjacent bool) bool {
	return e.Continues(first, adjacent) || adjacent && (first.Reply == "" || e.Reply == "")
}

// Setup says how a history is played.
type Setup struct {
	Settings    plan.Settings
	Counter     plan.Counter
	FixedTokens int // stands for the system prompt and tools
	OurTokens   int // of the tools that we add, which the full history goes without
	Reach       plan.Reach
	Lenient     bool // stretch a budget that the pins all but fill, as the proxy does

	// Dropped has the tokens that the client itself had cut from the full history,
	// from the request that ends in that entry on. PromptTokens stay cached through such a cut.
	Dropped      map[transcript.ID]int
	PromptTokens int
}

// Request is one model call as it would have been.
type Request struct {
	plan.Plan
	Row transcript.Request // as the proxy would have stored it, with the usage of a [cost.Cache]

	FullCached int // the part of FullTokens that would have been cached
}

// Play plans a request for each of the lengths of history, which must ascend,
// as if no time passed between them.
func Play(history []*transcript.Entry, lengths []int, setup Setup) iter.Seq2[int, Request] {
	return func(yield func(int, Request) bool) {
		player, played := NewPlayer(setup), 0
		for n, length := range lengths {
			if !yield(n, player.Send(history[played:length], time.Time{})) {
				return
			}
			played = length
		}
	}
}

// A Player plans requests one after another. Each builds on the records of those
// before it, and nothing is stored.
type Player struct {
	setup    Setup
	path     *plan.Path
	call     plan.Call
	dropped  int
	last     plan.Plan
	row      transcript.Request
	records  []transcript.Record
	cache    cost.Cache
	lastSent time.Time
}

// NewPlayer starts with an empty history.
func NewPlayer(setup Setup) *Player {
	return &Player{
		setup: setup, path: plan.NewPath(setup.Counter),
		call: plan.Call{FixedTokens: setup.FixedTokens + setup.OurTokens, Reach: setup.Reach, Lenient: setup.Lenient},
		row:  transcript.Request{Settings: setup.Settings.Terms().Encode()},
	}
}

// Send adds entries to the history and plans a request at that time, which is
// zero if it is unknown. The cache lapses if the last request is long enough ago.
func (p *Player) Send(entries []*transcript.Entry, at time.Time) Request {
	for _, e := range entries {
		p.path.Append(e)
		p.row.Leaf, p.row.Time = e.ID, e.Time
	}
	var idle time.Duration
	if !at.IsZero() && !p.lastSent.IsZero() {
		idle = at.Sub(p.lastSent)
	}
	p.lastSent = at
	p.call.CacheLapsed = p.setup.Settings.Lapses(idle, p.cacheLifetime)

	next, grown := plan.Extend(p.last, p.path, p.records, p.setup.Settings, p.call)
	var cached int
	if grown {
		cached = p.cache.Extend(messages(p.path, next.View[len(p.last.View):]))
	} else {
		// The only error is pins over the budget, and the smallest view is then sent.
		next, _ = plan.Next(p.path, p.records, p.setup.Settings, p.call)
		cached = p.cache.Send(append([]cost.Message{{Tokens: p.call.FixedTokens}}, messages(p.path, next.View)...))
	}
	p.last, p.records, p.call.Sent = next, append(p.records, next.New...), len(p.path.Entries())

	if dropped, cut := p.setup.Dropped[p.row.Leaf]; cut {
		p.dropped = dropped
	}
	next.FullTokens = max(0, next.FullTokens-p.setup.OurTokens-p.dropped)
	fullCached := p.row.FullTokens
	if next.FullTokens < fullCached { // the client has cut its history, which leaves only the prompt and tools cached
		fullCached = min(next.FullTokens, p.setup.PromptTokens)
	}
	if idle > p.cacheLifetime() {
		cached, fullCached = 0, 0
	}
	p.row.Window, p.row.FullTokens, p.row.ViewTokens = next.Window, next.FullTokens, next.Tokens
	p.row.Usage = transcript.Usage{Input: next.Tokens, CacheRead: cached, CacheWrite: next.Tokens - cached}
	return Request{next, p.row, fullCached}
}

func (p *Player) cacheLifetime() time.Duration {
	if p.setup.Settings.CacheLifetime > 0 {
		return p.setup.Settings.CacheLifetime
	}
	return cost.CacheLifetime
}

// messages gives the items of a view as the cache sees them.
func messages(path *plan.Path, view transcript.View) []cost.Message {
	messages := make([]cost.Message, 0, len(view))
	for _, it := range view {
		m := cost.Message{Tokens: path.ItemTokens(it)}
		if it.Record != nil {
			m.Text = it.Record.Text
		} else {
			m.Entry = it.Entry.ID
		}
		for _, swap := range it.Swaps {
			m.Text += swap.Text
		}
		messages = append(messages, m)
	}
	return messages
}
