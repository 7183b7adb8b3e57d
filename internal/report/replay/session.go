// Package replay looks back at what a session was sent, or would have been.
package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Session is a stored session, whole, for looking back at what was sent. It is
// safe for concurrent use.
type Session struct {
	Info      store.SessionInfo
	Entries   []*transcript.Entry // of all branches, without their raw bytes
	Records   []transcript.Record
	Requests  []transcript.Request
	Simulated bool // Records and Requests are what would have been
}

// Load reads a session. It fails with transcript.ErrNotFound or ErrExpired.
func Load(ctx context.Context, db store.Store, owner, id string) (*Session, error) {
	info, err := db.Session(ctx, owner, id)
	if err != nil {
		return nil, err
	}
	if info.Expired(time.Now()) {
		return nil, fmt.Errorf("the session has %w", transcript.ErrExpired)
	}
	r := &Session{Info: info}
	for e, err := range db.Entries(ctx, owner, id) {
		if err != nil {
			return nil, err
		}
		e.Raw, e.Wire, e.Rules = nil, nil, wire.RulesOf(e.API)
		r.Entries = append(r.Entries, e)
	}
	r.Records, err = db.Records(ctx, owner, id)
	if err != nil {
		return nil, err
	}
	r.Requests, err = db.Requests(ctx, owner, id)
	return r, err
}

// Proxied reports whether any of its requests went to a model through us.
func (r *Session) Proxied() bool {
	return !r.Simulated && slices.ContainsFunc(r.Requests, func(row transcript.Request) bool { return row.API != "" })
}

// Live gives the live path, and its view under the records stored so far.
func (r *Session) Live() ([]*transcript.Entry, plan.Plan) { return r.frozen(r.Info.Leaf, r.Records) }

// At gives the path of request i, and the view that it was sent.
func (r *Session) At(i int) ([]*transcript.Entry, plan.Plan) {
	row := r.Requests[i]
	return r.frozen(row.Leaf, slices.DeleteFunc(slices.Clone(r.Records), func(record transcript.Record) bool {
		return record.Time.After(row.Time) || record.Detail.Fold != nil && record.Detail.Fold.Window > row.Window
	}))
}

func (r *Session) frozen(leaf transcript.ID, records []transcript.Record) ([]*transcript.Entry, plan.Plan) {
	path := plan.NewPath(plan.Estimate)
	for _, e := range transcript.PathTo(r.Entries, leaf) {
		path.Append(e)
	}
	view, _ := plan.Next(path, records, plan.Defaults(plan.DefaultBudget), plan.Call{Frozen: true, Lenient: true})
	return path.Entries(), view
}

// Simulate gives a copy with the records and requests that the live path would
// have had behind the proxy, without a system prompt or tools. It stores
// nothing, and fails only if ctx ends.
func (r *Session) Simulate(ctx context.Context, settings plan.Settings) (*Session, error) {
	s := &Session{Info: r.Info, Entries: r.Entries, Simulated: true}
	path, call := plan.NewPath(plan.Estimate), plan.Call{Lenient: true}
	var last plan.Plan
	entries := transcript.PathTo(r.Entries, r.Info.Leaf)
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
			Leaf: e.ID, Window: next.Window, Model: r.Info.Model, Settings: settings.Terms().Encode(), Time: e.Time,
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
