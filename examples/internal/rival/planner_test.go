package rival

import (
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/transcript"
)

// planner reduces a session as the engine does, without a store.
func planner(_ testing.TB, s *eval.Session, terms eval.Options, count func(string) int) reducer {
	return &plannerRun{
		entries: s.Entries(), requests: s.Requests(), settings: terms.Settings,
		call: plan.Call{FixedTokens: terms.FixedTokens}, path: plan.NewPath(plan.Counter{Text: count}),
	}
}

type plannerRun struct {
	entries  []*transcript.Entry
	requests []int
	settings plan.Settings
	call     plan.Call
	path     *plan.Path
	records  []transcript.Record
	view     transcript.View
}

func (r *plannerRun) reduce(request int) {
	for _, e := range r.entries[r.call.Sent:r.requests[request]] {
		r.path.Append(e)
	}
	// The only error is pins over the budget, which the score shows.
	next, _ := plan.Next(r.path, r.records, r.settings, r.call)
	r.view, r.records, r.call.Sent = next.View, append(r.records, next.New...), r.requests[request]
}

func (r *plannerRun) sent() (events []transcript.Event) {
	for _, it := range r.view {
		if it.Record != nil {
			events = append(events, transcript.Event{Kind: transcript.Message, Text: it.Record.Text})
			continue
		}
		for i, ev := range it.Entry.Events {
			ev.Text, _ = it.Text(i)
			events = append(events, ev)
		}
	}
	return events
}
