package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const titleWords = 3

// timeline is a session with what its pages share. It never changes once loaded.
type timeline struct {
	*replay.Session
	summary
	stored   *replay.Session // as it is in the store, even where Session is a simulation
	version  string
	settings plan.Settings
	points   []point // one for each request
	folds    []int   // the requests that opened a window
	activity activity

	lastChild map[transcript.ID]*transcript.Entry
}

// summary is what the list says of a session.
type summary struct {
	cost.Savings
	Title      string
	Simulated  bool
	Simulating bool // the figures are still to come
}

// Saved is the share of tokens that were not sent.
func (s summary) Saved() float64 { return share(s.FullTokens-s.SentTokens, s.FullTokens) }

// Cached is the share of the tokens sent that came from the provider's cache.
func (s summary) Cached() float64 { return share(s.CachedTokens, s.SentTokens) }

// CostShare is the input's cost over that of the full history.
func (s summary) CostShare() float64 { return share(s.Cost, s.FullCost) }

func newTimeline(shown, stored *replay.Session, settings plan.Settings, version string) *timeline {
	r := &timeline{
		Session: shown, stored: stored, settings: settings, version: version, activity: activityOf(shown),
		summary:   summary{Title: title(shown.Entries), Simulated: shown.Simulated},
		lastChild: map[transcript.ID]*transcript.Entry{},
	}
	for _, e := range shown.Entries {
		if e.Reply != transcript.SpillFile {
			r.lastChild[e.Parent] = e
		}
	}
	full := 0
	for i := range shown.Requests {
		one := shown.SavingsAt(i)
		r.Merge(one)
		// A request that only answered a recall has no full history to stand against.
		full = cmp.Or(one.FullTokens, full)
		r.points = append(r.points, point{Request: i + 1, Full: full, Sent: one.SentTokens, Cached: one.CachedTokens})
		if one.Folds > 0 {
			r.folds = append(r.folds, i)
		}
	}
	return r
}

// title is the start of the user's first request, passing over a greeting or
// a command if more follows.
func title(entries []*transcript.Entry) (first string) {
	for _, e := range entries {
		for i := range e.Events {
			if ev := &e.Events[i]; ev.Origin == transcript.Typed && ev.Text != "" {
				text := line(clean(ev.Text), lineChars)
				first = cmp.Or(first, text)
				if len(strings.Fields(text)) >= titleWords || textutil.Chars(text) > 8*titleWords {
					return text
				}
			}
		}
	}
	return first
}

// reply gives what the model answered to a request. Of several tries it takes the last.
func (r *timeline) reply(request transcript.Request) []placed {
	var events []placed
	adjacent := true
	for e := r.lastChild[request.Leaf]; e != nil; e = r.lastChild[e.ID] {
		switch {
		case e.Bookkeeping():
		case e.Role != transcript.Assistant: // a reply may go on after its first results
			adjacent = false
		case events == nil && adjacent, events != nil && replay.SameCall(events[0].entry, e, adjacent):
			events, adjacent = appendEvents(events, e), true
		default:
			return events
		}
	}
	return events
}

// firstWith gives the first request whose history holds an event, or -1.
func (r *timeline) firstWith(ref transcript.Ref) int {
	after := map[transcript.ID]bool{}
	for _, e := range r.Entries { // parents are stored first
		if after[e.Parent] || slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Ref == ref }) {
			after[e.ID] = true
		}
	}
	return slices.IndexFunc(r.Requests, func(q transcript.Request) bool { return after[q.Leaf] })
}
