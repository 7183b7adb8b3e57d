package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Replay is a stored session, whole, for looking back at what was sent. It is
// safe for concurrent use.
type Replay struct {
	Info      store.SessionInfo
	Entries   []*transcript.Entry // of all branches, without their raw bytes
	Records   []transcript.Record
	Requests  []transcript.Request
	Simulated bool // Records and Requests are what would have been
}

// Replay loads a session. It fails with transcript.ErrNotFound or ErrExpired.
func (e *Engine) Replay(ctx context.Context, owner, session string) (*Replay, error) {
	l, err := e.loadLog(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	if expired(l.info) {
		return nil, fmt.Errorf("the session has %w", transcript.ErrExpired)
	}
	r := &Replay{Info: l.info, Entries: l.entries}
	for _, entry := range r.Entries {
		entry.Raw, entry.Wire = nil, nil
	}
	if r.Records, err = e.store.Records(ctx, owner, session); err != nil {
		return nil, err
	}
	r.Requests, err = e.store.Requests(ctx, owner, session)
	return r, err
}

// Proxied reports whether any of its requests went to a model through us.
func (r *Replay) Proxied() bool {
	return !r.Simulated && slices.ContainsFunc(r.Requests, func(row transcript.Request) bool { return row.API != "" })
}

// Live gives the live path, and its view under the records stored so far.
func (r *Replay) Live() ([]*transcript.Entry, plan.Plan) { return r.frozen(r.Info.Leaf, r.Records) }

// At gives the path of request i, and the view that it was sent.
func (r *Replay) At(i int) ([]*transcript.Entry, plan.Plan) {
	row := r.Requests[i]
	return r.frozen(row.Leaf, slices.DeleteFunc(slices.Clone(r.Records), func(record transcript.Record) bool {
		return record.Time.After(row.Time) || record.Detail.Fold != nil && record.Detail.Fold.Window > row.Window
	}))
}

func (r *Replay) frozen(leaf transcript.ID, records []transcript.Record) ([]*transcript.Entry, plan.Plan) {
	path := plan.NewPath(plan.Estimate)
	for _, e := range (&log{entries: r.Entries}).pathTo(leaf) {
		path.Append(e)
	}
	view, _ := plan.Next(path, records, plan.Defaults(plan.DefaultBudget), plan.Call{Frozen: true, Lenient: true})
	return path.Entries(), view
}

// Simulate gives a copy with the records and requests that the live path would
// have had behind the proxy, without a system prompt or tools. It stores
// nothing, and fails only if ctx ends.
func (r *Replay) Simulate(ctx context.Context, settings plan.Settings) (*Replay, error) {
	s := &Replay{Info: r.Info, Entries: r.Entries, Simulated: true}
	path, call := plan.NewPath(plan.Estimate), plan.Call{Lenient: true}
	var last plan.Plan
	entries := (&log{entries: r.Entries}).pathTo(r.Info.Leaf)
	for i, e := range entries {
		path.Append(e)
		if e.Role == transcript.Assistant || i+1 < len(entries) && entries[i+1].Role != transcript.Assistant {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, _ := plan.Next(path, s.Records, settings, call) // lenient, so it cannot fail
		row := transcript.Request{
			Leaf: e.ID, Window: next.Window, Model: r.Info.Model, Settings: termsOf(settings).Encode(), Time: e.Time,
			FullTokens: next.FullTokens, ViewTokens: next.Tokens, Usage: transcript.Usage{Input: next.Tokens},
		}
		if next.Window == last.Window {
			row.Usage.CacheRead = last.Tokens
		}
		row.Usage.CacheWrite = row.Usage.Input - row.Usage.CacheRead
		s.Records, s.Requests, last, call.Sent = append(s.Records, next.New...), append(s.Requests, row), next, i+1
	}
	return s, nil
}
