package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

// build writes the request for the present stage, or falls to a later one.
func (x *Exchange) build(ctx context.Context) []byte {
	x.attempt.askedUsage = false
	if x.attempt.stage == ownRequest {
		return x.ownBody()
	}
	body, err := x.rewrite(ctx)
	for x.anonymous && len(x.attempt.sent) == 0 && errors.Is(err, transcript.ErrExpired) {
		x.renameExpired()
		body, err = x.rewrite(ctx)
	}
	if errors.Is(err, errErasedSince) {
		body, err = x.rewrite(ctx)
	}
	switch {
	case err == nil && x.watching():
		return x.frame.request.Body
	case err == nil:
		return body
	case isErased(err):
		x.passThrough(err)
	case !errors.Is(err, context.Canceled):
		x.options.Log.Warn("sending the request as it came", "cause", err)
	}
	x.Settle() // a write that fails changes the stage too
	x.attempt.stage = ownRequest
	return x.ownBody()
}

// rewrite stores what is new in the request and splices its view.
func (x *Exchange) rewrite(ctx context.Context) ([]byte, error) {
	c, done := x.open()
	defer done()
	reading, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	p, syncErr := c.sync(reading)
	if !p.loaded {
		return nil, syncErr
	}
	x.round.past = p
	in := x.incoming()
	b, rewrite, err := c.follow(reading, &p, in, &x.options)
	if err != nil {
		return nil, err
	}
	x.round.leaf, x.round.rewrite = b.leaf(), cmp.Or(x.round.rewrite, rewrite)
	if x.anonymous && !x.options.Dry {
		x.engine.cache.noteReply(c.sessionKey, b.lastReplyDigest())
	}
	if x.hidden.rounds == 0 {
		x.hidden.anchor, x.hidden.erasuresAtStart = b.leaf(), p.cursor.Erasures
		x.hidden.resumed = resumedReply(b, in.messages)
	}

	x.frame.call.Pins = b.entriesAt(x.options.Pins, len(x.frame.request.Messages)-x.frame.directives)

	usual := syncErr == nil && x.mayPlanEarly(b)
	var ahead *commit
	if usual {
		ahead = x.storeAhead(c, b)
	}
	x.inherit(reading, c, b)
	x.noteNews(b)
	early := false
	if usual {
		early, syncErr = x.planEarly(reading, c, b)
	}
	if !early {
		err = x.plan(ctx, c, b, cmp.Or(x.finish(ctx, ahead, b), syncErr))
	}
	var body []byte
	if err == nil {
		if x.options.Settings.Mode == plan.Notes {
			x.round.path = b.path.Entries()
		}
		x.review(c)
		body, err = x.splice(b, in.messages)
	}
	if early {
		x.storeMeanwhile(ahead, b)
	} else if !x.options.Dry {
		c.putBack(b)
	}
	return body, err
}

// incoming gives the client's history, and then the turns that we have added to it.
func (x *Exchange) incoming() *incoming {
	r, lead := x.frame.request, x.frame.directives
	in := &incoming{api: r.API, messages: slices.Clip(r.Messages[lead:]), sums: slices.Clip(r.Sums[lead:]), decoded: map[int]*transcript.Entry{}}
	for _, turn := range x.hidden.turns {
		in.messages, in.sums = append(in.messages, turn), append(in.sums, rawjson.Fingerprint(turn))
	}
	return in
}

// call gives the planner the frame, with what is known of its model.
func (x *Exchange) call() plan.Call {
	call, known := x.frame.call, x.calibration()
	call.Correction, call.Ceiling, call.Erasures = known.Correction, known.Ceiling, x.round.past.cursor.Erasures
	call.CacheLapsed = x.round.past.cacheLapsed(x.frame.request, x.options.Settings)
	if squeeze := x.attempt.squeeze; squeeze > 0 {
		call.Ceiling = min(squeeze, cmp.Or(call.Ceiling, squeeze))
	}
	return call
}

// calibration gives what is known of the request's model, from earlier
// requests and from this one's refusals.
func (x *Exchange) calibration() transcript.Calibration { return x.calibrationIn(&x.round.past) }

func (x *Exchange) calibrationIn(p *past) transcript.Calibration {
	known := p.calibration(x.frame.request.Model, x.options.Settings.Budget)
	known.Ceiling = cmp.Or(x.attempt.ceiling, known.Ceiling)
	known.Alternate = known.Alternate || x.attempt.alternate
	known.NoUsage = known.NoUsage || x.attempt.noUsage
	known.BareWindow = cmp.Or(x.attempt.bareWindow, known.BareWindow)
	return known
}

// mayPlanEarly is true of the first try at a request that adds to a stored path.
// Only the store knows what is purged, which rules out a session that has had an erasure.
func (x *Exchange) mayPlanEarly(b *branch) bool {
	return len(x.attempt.sent) == 0 && !x.id.Side && !x.options.Dry && b.stored > 0 && x.round.past.cursor.Erasures == 0
}

// planEarly sets the view before the new entries are stored, if it shows them
// whole. It then omits nothing that is not durable, so the provider need not
// wait for the disk.
func (x *Exchange) planEarly(ctx context.Context, c *Conversation, b *branch) (bool, error) {
	p := &x.round.past
	call := p.inform(x.call(), b.path)
	if _, searches := plan.WantsMatches(b.path, x.options.Settings, call); searches {
		return false, nil
	}
	records, err := x.recordsFor(ctx, c, b, p.records)
	if err != nil {
		return false, err
	}
	view, ok := plan.Grown(b.path, records, x.options.Settings, call)
	if ok {
		x.round.view, x.attempt.records = view, p.records
	}
	return ok, nil
}

func (x *Exchange) recordsFor(ctx context.Context, c *Conversation, b *branch, outlines []transcript.Record) ([]transcript.Record, error) {
	return c.recordsFor(ctx, b.path, outlines, x.round.past.cursor.Erasures, &b.held)
}

// plan sets the view: a new one if the store takes it, or else the last one
// stored with the new messages after it. It fails only because of an erasure, or
// if that last view is neither in memory nor to be had from the store.
func (x *Exchange) plan(ctx context.Context, c *Conversation, b *branch, syncErr error) error {
	p, call, err := &x.round.past, x.call(), syncErr
	if x.attempt.stage == planned || x.attempt.stage == markerAlone || x.hidden.erasuresAtStart != p.cursor.Erasures {
		x.attempt.records = p.records
	}
	if x.options.Dry {
		return x.planUnstored(ctx, c, b, p.records, p.inform(call, b.path))
	}
	if x.attempt.stage <= smaller && err == nil {
		err = x.store(ctx, c, b)
		ctx, cancel := context.WithTimeout(ctx, x.patience())
		defer cancel()
		if err == nil && x.attempt.stage == smaller {
			return x.planSmaller(ctx, c, b)
		}
		if err == nil && x.attempt.dropThinking {
			err = x.dropThinking(ctx, c, b)
		}
		if err == nil && !x.id.Side {
			x.round.view, err = c.view(ctx, p, b.path, &b.held, call, &x.options)
			if err == nil {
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
	call.Frozen = true
	return x.planUnstored(ctx, c, b, x.attempt.records, call)
}

// planUnstored sets a view, and stores nothing.
func (x *Exchange) planUnstored(ctx context.Context, c *Conversation, b *branch, outlines []transcript.Record, call plan.Call) error {
	x.hidePurged(ctx, b)
	records, err := x.recordsFor(ctx, c, b, outlines)
	if err == nil {
		x.round.view, _ = plan.Next(b.path, records, x.options.Settings, call) // lenient, so it cannot fail
	}
	return err
}

// patience is how long a view may take, once its entries are stored.
func (x *Exchange) patience() time.Duration {
	if x.options.Settings.Mode == plan.Summary {
		return storeTimeout + cmp.Or(x.options.SummaryTimeout, DefaultSummaryTimeout)
	}
	return storeTimeout
}

// review counts a new view's folds, and warns of what the user could mend.
func (x *Exchange) review(c *Conversation) {
	view, o := &x.round.view, &x.options
	if o.Dry || x.id.Side || x.attempt.stage != planned {
		return
	}
	for _, r := range view.New {
		if r.Kind == transcript.FoldRecord {
			x.round.folds++
		}
	}
	if view.Tokens > o.Settings.Budget {
		c.warnOnce(o.Log, "the system prompt, tools and pinned messages leave too little of the budget, so requests will pass it",
			"tokens", view.Tokens, "budget", o.Settings.Budget)
	}
	if len(view.New) > 0 && x.frame.call.Reach == plan.ByAsking {
		c.warnOnce(o.Log, "history is omitted, but the request has no history_read tool, so the model cannot get it back")
	}
}

// splice writes the view into the client's bytes.
func (x *Exchange) splice(b *branch, messages [][]byte) ([]byte, error) {
	r, lead := x.frame.request, x.frame.directives
	unthinking := x.attempt.stage >= withoutThinking && x.thinkingBound()
	view := slices.Grow(x.frame.leading(), len(x.round.view.View))
	for _, it := range x.round.view.View {
		if it.Entry != nil && b.isDropped(it.Position) {
			continue
		}
		it.Position += lead
		it.DropThinking = it.DropThinking || it.Entry != nil && unthinking
		view = append(view, x.bare(it))
	}
	offered := x.frame.whole
	if len(x.offered()) < len(x.frame.added) {
		offered = r
	}
	all := b.bytes(offered.Messages[:lead], messages)
	b.carryMarks(all[lead:], messages)
	whole := offered.With(all)
	x.attempt.askedUsage = x.wantsUsage() && whole.AskUsage()
	whole.Unmarked, whole.Replays, whole.Written = !b.holdsCacheMark(), x.round.hiddenTokens > 0, &b.written
	body, err := whole.Splice(view)
	if err == nil && x.calibration().Alternate {
		body = r.Alternate(body)
	}
	return body, err
}
