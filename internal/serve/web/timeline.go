package web

import (
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// timeline is a session with what its pages share. It never changes once loaded.
type timeline struct {
	*replay.Session
	summary
	stored   *replay.Session // as it is in the store, even where Session is a simulation
	version  string
	settings plan.Settings
	points   []point // one for each request
	folds    []int   // the requests that were the first to send a window
	activity activity

	firstRewrite int // the number of the first request that changed the client's history, or 0

	children map[transcript.ID][]*transcript.Entry // in a simulation, only those on the live path
}

// summary is what the list says of a session. Its figures are of one kind: the
// real requests, or the shadow ones if there is no other, or a simulation.
type summary struct {
	cost.Savings
	Simulated   bool
	Simulating  bool // the figures are still to come
	Shadow      bool
	Calibration replay.Calibration // of a simulation

	Shadowed cost.Savings // the shadow requests, whether or not the figures are theirs
}

// Supposed reports whether the figures say what would have been.
func (s summary) Supposed() bool { return s.Simulated || s.Shadow }

// Saved is the share of tokens that were not sent. It is negative for a loss.
func (s summary) Saved() float64 { return share(s.FullTokens-s.SentTokens, s.FullTokens) }

// Extra is the size of a loss, as a share of the full history.
func (s summary) Extra() float64 { return max(0, -s.Saved()) }

// WhyExtra explains a loss.
func (s summary) WhyExtra() string {
	if s.Calibration.Cuts > 0 {
		return "The client cut its own history to less than the budget. A lower budget would send less."
	}
	why := "Unelide's recall tools add to every request"
	if s.Recalls > 0 {
		why += ", and the model's " + textutil.Count(s.Recalls, "recall") + " added more"
	}
	if s.Folds == 0 {
		return why + ". Nothing has been folded yet: the saving starts once the history passes the budget."
	}
	return why + ". So far the folds have saved less than that."
}

// Cached is the share of the tokens sent that came from the provider's cache.
func (s summary) Cached() float64 { return share(s.CachedTokens, s.SentTokens) }

// CostSaved is the share of the full history's input cost that was not paid.
func (s summary) CostSaved() float64 { return share(s.FullCost-s.Cost, s.FullCost) }

func newTimeline(shown, stored *replay.Session, settings plan.Settings, version string) *timeline {
	r := &timeline{
		Session: shown, stored: stored, settings: settings, version: version, activity: activityOf(shown),
		summary:  summary{Simulated: shown.Simulated, Calibration: shown.Calibration},
		children: map[transcript.ID][]*transcript.Entry{},
	}
	entries := shown.Entries
	if shown.Simulated {
		entries = transcript.PathTo(entries, shown.Info.Leaf)
	}
	for _, e := range entries {
		if e.Reply != transcript.SpillFile {
			r.children[e.Parent] = append(r.children[e.Parent], e)
		}
	}
	full := 0
	for i, row := range shown.Requests {
		one, terms := shown.SavingsAt(i), row.Terms()
		if terms.Shadow {
			r.Shadowed.Merge(one)
		} else {
			r.Merge(one)
		}
		// A request that only answered a recall has no full history to stand against.
		full = cmp.Or(one.FullTokens, full)
		r.points = append(r.points, point{Request: i + 1, Full: full, Sent: one.SentTokens, Cached: one.CachedTokens})
		if terms.Rewrite != nil && r.firstRewrite == 0 {
			r.firstRewrite = i + 1
		}
		if one.Folds > 0 {
			r.folds = append(r.folds, i)
		}
	}
	if r.Savings.Requests == 0 && r.Shadowed.Requests > 0 {
		r.Savings, r.Shadow = r.Shadowed, true
	}
	return r
}

// firstWith gives the first request whose history holds an event, or -1.
func (r *timeline) firstWith(ref transcript.Ref) int {
	after := map[transcript.ID]bool{}
	for _, e := range r.Entries { // parents are stored first
		if after[e.Parent] || holds(e, ref) {
			after[e.ID] = true
		}
	}
	return slices.IndexFunc(r.Requests, func(q transcript.Request) bool { return after[q.Leaf] })
}

func holds(e *transcript.Entry, ref transcript.Ref) bool {
	return slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Ref == ref })
}
