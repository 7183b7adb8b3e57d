package engine

import (
	"cmp"
	"context"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// account works out what the last request to the provider cost, and queues its
// row and the model's answer for the store.
func (x *Exchange) account(ctx context.Context, c *Conversation, usage transcript.Usage, answer []*transcript.Entry) (spent cost.Savings) {
	terms, now := x.options.terms(x.calibration()), c.known()
	if now.loaded { // the row must not undo what another request has learnt from a refusal meanwhile
		latest := x.calibrationIn(&now)
		terms.Ceiling, terms.Alternate = latest.Ceiling, latest.Alternate
		terms.NoUsage, terms.BareWindow = latest.NoUsage, latest.BareWindow
	}
	terms.Correction = cmp.Or(x.round.view.Correction, terms.Correction)
	terms.Fallback = x.attempt.stage != planned
	terms.Rewrite, x.round.rewrite = x.round.rewrite, nil
	correction := cmp.Or(terms.Correction, 1)
	terms.News = x.round.news
	terms.News.Tokens = int(correction * float64(terms.News.Tokens))
	if meter, ok := x.options.Summarizer.(meteredSummarizer); ok {
		terms.Summary = meter.TakeUsage()
	}
	row := x.frame.row(x.round.leaf, x.round.view)
	row.Usage, row.Settings = usage, terms.Encode()
	ours := x.round.hiddenTokens // the client alone would have sent neither these nor our tools
	for _, tool := range x.frame.added {
		ours += x.options.Counter.Text(tool.Name + tool.Description + string(tool.Schema))
	}
	row.FullTokens -= int(correction * float64(ours))
	if x.id.Side || x.attempt.stage == ownRequest {
		row.ViewTokens = row.FullTokens
	}
	if x.hidden.rounds > 0 {
		row.FullTokens = 0 // without us there would have been no such request
	}
	if row.Leaf.IsZero() { // nothing of it is stored
		spent.Add(row, transcript.Request{})
		return spent
	}
	spent.Add(row, now.last)
	spent.Folds, x.round.folds = x.round.folds, 0
	if len(answer) > 0 && !terms.Fallback {
		x.keepAnswer(ctx, c, row, answer)
	}
	if !x.id.Side {
		c.account(ctx, row, terms, x.options.Log)
	}
	return spent
}

// keepAnswer queues the reply to a request. The session's leaf stays where it
// is, since the client may not go on from this reply.
func (x *Exchange) keepAnswer(ctx context.Context, c *Conversation, row transcript.Request, answer []*transcript.Entry) {
	var tracker clients.Tracker
	parent := row.Leaf
	for _, e := range answer {
		e.Seal(c.session, parent)
		tracker.Annotate(e)
		e.Time, parent = row.Time, e.ID
	}
	session := transcript.Session{Owner: c.owner, ID: c.session, Updated: row.Time}
	c.later(ctx, x.options.Log, func(ctx context.Context) error {
		_, err := c.engine.store.Append(ctx, session, answer)
		return err
	})
}

// wantsUsage reports whether to ask for a stream's usage if the client does not.
// A request that we leave alone stays so until a wrong estimate could matter.
func (x *Exchange) wantsUsage() bool {
	view := &x.round.view
	matters := len(x.frame.added) > 0 || view.Tokens != view.FullTokens || view.Tokens*mostCorrection > x.options.Settings.Budget
	return matters && !x.watching() && x.attempt.stage <= smaller && !x.calibration().NoUsage
}

// AskedUsage reports whether the last body asks for a usage that the client does not expect.
func (x *Exchange) AskedUsage() bool { return x.attempt.askedUsage }
