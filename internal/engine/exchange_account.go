package engine

import (
	"cmp"
	"context"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// account works out what the last request to the provider cost, and queues its
// row for the store. A final answer is queued too: a reply with calls comes back
// with their results, but an answer may not.
func (x *Exchange) account(ctx context.Context, c *Conversation, usage transcript.Usage, reply []*transcript.Entry, isAnswer bool) (spent cost.Savings) {
	terms, now := x.options.terms(x.calibration()), c.known()
	if now.loaded { // the row must not undo what another request has learnt from a refusal meanwhile
		latest := x.calibrationIn(&now)
		terms.Ceiling, terms.Alternate = latest.Ceiling, latest.Alternate
		terms.NoUsage, terms.BareWindow = latest.NoUsage, latest.BareWindow
	}
	terms.Correction = cmp.Or(x.round.view.Correction, terms.Correction)
	terms.Fallback, terms.Sent = x.attempt.stage != planned, x.sent(reply)
	terms.Rewrite, x.round.rewrite = x.round.rewrite, nil
	correction := cmp.Or(terms.Correction, 1)
	terms.News = x.round.news
	terms.News.Tokens = int(correction * float64(terms.News.Tokens))
	if meter, ok := x.options.Summarizer.(meteredSummarizer); ok {
		terms.Summary = meter.TakeUsage()
	}
	row := x.frame.row(x.round.leaf, x.round.view)
	row.Usage = usage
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
	weighHistory(&row, &terms, &now)
	row.Settings = terms.Encode()
	if row.Leaf.IsZero() { // nothing of it is stored
		spent.Add(row, transcript.Request{})
		return spent
	}
	spent.Add(row, now.last)
	spent.Folds, x.round.folds = x.round.folds, 0
	if isAnswer && len(reply) > 0 && !terms.Fallback {
		x.keepAnswer(ctx, c, row, reply)
	}
	if !x.id.Side {
		c.account(ctx, row, terms, x.options.Log)
	}
	return spent
}

// sent describes the last request to the provider, which gave reply.
func (x *Exchange) sent(reply []*transcript.Entry) transcript.Sent {
	stage := x.attempt.stage
	s := transcript.Sent{Reply: ReplyKey(reply)}
	if x.watching() {
		return s
	}
	s.Unthinking = stage >= withoutThinking && x.thinkingBound()
	switch stage {
	case ownRequest:
		s.Instead = transcript.OwnRequest
		return s
	case markerAlone:
		s.Instead, s.Records = transcript.MarkerAlone, len(x.attempt.records)
	case lastStored, withoutThinking:
		s.Instead, s.Records = transcript.LastView, len(x.attempt.records)
	}
	for _, tool := range x.offered() {
		s.Tools = append(s.Tools, tool.Name)
	}
	return s
}

// ReplyKey tells a reply from others to the same request, even once a client has sent it back.
func ReplyKey(reply []*transcript.Entry) string {
	var f fingerprint
	for _, e := range reply {
		f.add(e.API, e.Events...)
	}
	return f.sum()[:8]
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
