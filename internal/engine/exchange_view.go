package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// build writes the request for the present stage, or falls to a later one.
func (x *Exchange) build(ctx context.Context) []byte {
	patience := storeTimeout
	if x.Settings.Mode == plan.Summary {
		patience += cmp.Or(x.SummaryTimeout, DefaultSummaryTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if x.attempt.stage < ownRequest {
		body, err := x.rewrite(ctx)
		for x.anonymous && len(x.attempt.sent) == 0 && errors.Is(err, transcript.ErrExpired) {
			x.succeed()
			body, err = x.rewrite(ctx)
		}
		if errors.Is(err, errErasedSince) {
			body, err = x.rewrite(ctx)
		}
		switch {
		case isErased(err):
			x.passThrough(err)
		case err != nil && !errors.Is(err, context.Canceled):
			x.Log.Warn("sending the request as it came", "cause", err)
			fallthrough
		case err != nil:
			x.attempt.stage = ownRequest
		case x.Shadow || x.id.Side:
			return x.request.Body
		default:
			return body
		}
	}
	return x.ownBody()
}

// rewrite stores what is new in the request and splices its view.
func (x *Exchange) rewrite(ctx context.Context) ([]byte, error) {
	c := x.conv
	unread := c.catchUp(ctx, x.engine, x.id)
	if c.past == nil {
		return nil, unread
	}
	messages, sums := slices.Clip(x.request.Messages[x.lead:]), slices.Clip(x.request.Sums[x.lead:])
	for _, turn := range x.recall.turns {
		messages, sums = append(messages, turn), append(sums, rawjson.Fingerprint(turn))
	}
	b, err := c.follow(x.request.API, messages, sums, x.Counter)
	if err != nil {
		return nil, err
	}
	if !x.Dry {
		c.keep(b)
	}
	if x.leaf = b.leaf(); x.recall.rounds == 0 {
		x.recall.anchor, x.erasures = x.leaf, c.erasures
	}
	if err := x.plan(ctx, b, unread); err != nil {
		return nil, err
	}
	x.recall.path = b.path.Entries()

	view := make(transcript.View, 0, x.lead+len(x.view.View))
	for i := range x.lead {
		view = append(view, transcript.Item{Entry: directive, Position: i})
	}
	for _, it := range x.view.View {
		it.Position += x.lead
		it.DropThinking = it.DropThinking || it.Entry != nil && x.attempt.stage == withoutThinking && x.thinkingBound()
		view = append(view, it)
	}
	whole := x.request.With(b.bytes(x.request.Messages[:x.lead], messages), x.tools...)
	whole.Unmarked = !slices.ContainsFunc(b.marks, func(m mark) bool { return m.cached })
	body, err := whole.Splice(view)
	if err == nil && x.lessons().Alternate {
		body = x.request.Alternate(body)
	}
	return body, err
}

var directive = &transcript.Entry{Role: transcript.System}

// plan sets the view: a new one if the store takes it, else the last one
// stored with the new messages after it. err is that of reading the store's
// changes. It fails only because of an erasure.
func (x *Exchange) plan(ctx context.Context, b *branch, err error) error {
	p, call, learnt := x.conv.past, x.call, x.lessons()
	call.Correction, call.Ceiling, x.corrected = learnt.Correction, learnt.Ceiling, max(1, learnt.Correction)
	if x.attempt.stage == planned || x.erasures != p.cursor.Erasures {
		x.attempt.records = p.records
	}
	call.Erasures = p.cursor.Erasures
	switch {
	case x.Dry:
		x.hidePurged(ctx, b)
		x.view, _ = plan.Next(b.path, p.records, x.Settings, p.inform(call, b.path)) // lenient, so it cannot fail
		return nil
	case x.attempt.stage == planned && err == nil:
		if x.sendFirst(b, call) {
			return nil
		}
		if err = x.store(ctx, b); err == nil && x.attempt.dropThinking {
			err = x.dropThinking(ctx, b)
		}
		if err == nil && !x.id.Side {
			if x.view, err = x.engine.view(ctx, p, b.path, x.Settings, call, x.aids()); err == nil {
				x.review()
				return nil
			}
		}
	}
	if isErased(err) || errors.Is(err, errErasedSince) {
		return err
	}
	if err != nil {
		x.storeFailed(ctx, err)
	}
	x.hidePurged(ctx, b)
	call.Frozen = true
	x.view, _ = plan.Next(b.path, x.attempt.records, x.Settings, call)
	return nil
}

// review counts a new view's folds, and warns of what the user could mend.
func (x *Exchange) review() {
	for _, r := range x.view.New {
		if r.Kind == transcript.FoldRecord {
			x.folds++
		}
	}
	const (
		overBudget = "the system prompt, tools and pinned messages leave too little of the budget, so requests will pass it"
		noReader   = "history is omitted, but the request has no history_read tool, so the model cannot get it back"
	)
	if x.view.Tokens > x.Settings.Budget && x.conv.firstTime(overBudget) {
		x.Log.Warn(overBudget, "tokens", x.view.Tokens, "budget", x.Settings.Budget)
	}
	if len(x.view.New) > 0 && x.call.Reach == plan.ByAsking && x.conv.firstTime(noReader) {
		x.Log.Warn(noReader)
	}
}

// lessons gives what is known of the request's model.
func (x *Exchange) lessons() lessons {
	known := x.conv.past.learnt(x.request.Model, x.Settings.Budget)
	known.Ceiling, known.Alternate = cmp.Or(x.attempt.ceiling, known.Ceiling), known.Alternate || x.attempt.alternate
	return known
}
