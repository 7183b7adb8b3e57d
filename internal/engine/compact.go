package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// ErrNoMessages says that a transcript has nothing to show a model.
var ErrNoMessages = errors.New("it has no messages")

// frameTokens is room for what a converted request has around its messages.
const frameTokens = 80

// Compacted is a transcript's view.
type Compacted struct {
	plan.Plan
	Added int // entries that the store did not have

	transcript *source.Transcript
}

// Compact stores a transcript and plans its view. The view extends the
// session's last one unless fresh is set, which plans as if for the first time
// and stores no records. If the pins don't fit, the transcript is still stored.
func (e *Engine) Compact(ctx context.Context, owner string, t *source.Transcript, settings plan.Settings, fresh bool) (*Compacted, error) {
	added, err := e.Ingest(ctx, owner, t)
	if err != nil {
		return nil, err
	}
	if len(t.Path) == 0 {
		return nil, ErrNoMessages
	}
	path := pathOf(t.Path, plan.Estimate)
	var call plan.Call
	if t.Request != nil {
		call = describe(t.Request, plan.Estimate)
	} else {
		call.Thinking = wire.ThinkingRuleOf(t.Session.Model)
	}
	call.FixedTokens += frameTokens
	call.Reach = plan.ByToolsOrShell

	out := &Compacted{Added: added, transcript: t}
	if fresh {
		out.Plan, err = plan.Next(path, nil, settings, call)
		return out, err
	}
	c, done := e.open(owner, t.Session.ID)
	defer done()
	p, err := c.sync(ctx)
	if err != nil {
		return nil, err
	}
	o := &Options{Settings: settings, Log: slog.Default()}
	out.Plan, err = c.view(ctx, &p, path, &held{}, call, o)
	if err != nil {
		return nil, err
	}
	// The row tells the next view what this one held.
	if leaf := leafOf(t.Path); len(out.New) > 0 || !slices.Contains(p.sent, sentView{leaf, settings.Budget}) {
		err = e.store.AddRequest(ctx, owner, t.Session.ID, transcript.Request{
			Leaf: leaf, Window: out.Window, Model: t.Session.Model, Settings: o.terms(transcript.Calibration{}).Encode(),
			FullTokens: out.FullTokens, ViewTokens: out.Tokens, Time: time.Now(),
		})
	}
	return out, err
}

// Body writes the view as a request for a provider. With no model it names the
// transcript's own, if that belongs to the same provider.
func (c *Compacted) Body(to transcript.API, model string) ([]byte, error) {
	t := c.transcript
	if slices.ContainsFunc(t.Path, func(e *transcript.Entry) bool { return e.API == to }) {
		model = cmp.Or(model, t.Session.Model)
	}
	return wire.Convert(to, c.View, wire.Options{Model: model, From: t.Request, Client: t.Client})
}
