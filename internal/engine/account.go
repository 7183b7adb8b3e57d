package engine

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	mostCorrection = 3
	// The next request's text is not the last one's, so a correction gets a margin.
	correctionMargin = 1.02
)

// account learns from a reply's usage, and stores the request's row and the
// model's answer in the background.
func (x *Exchange) account(usage transcript.Usage, answer []*transcript.Entry) cost.Savings {
	p := x.conv.past
	terms := termsOf(x.Settings)
	terms.Shadow, terms.Fallback, terms.Calibration = x.Shadow, x.attempt.stage != planned, x.lessons()
	row := transcript.Request{
		Leaf: x.leaf, Window: x.view.Window, API: x.request.API, Model: x.request.Model,
		Prompt: x.prompt, Tools: string(x.request.Tools), Usage: usage, Time: time.Now(),
		FullTokens: x.view.FullTokens, ViewTokens: x.view.Tokens,
	}
	for _, tool := range x.tools { // the client alone would not have sent them
		row.FullTokens -= int(x.corrected * float64(x.Counter.Text(tool.Name+tool.Description+string(tool.Schema))))
	}
	if x.id.Side || x.attempt.stage == ownRequest {
		row.ViewTokens = row.FullTokens
	}
	sent := row.ViewTokens
	if x.Shadow {
		sent = row.FullTokens
	}
	if usage.Input > 0 && sent > 0 {
		terms.Correction = correction(usage.Input, float64(sent)/x.corrected, x.Settings.Budget)
	}
	if x.recall.rounds > 0 {
		row.FullTokens = 0 // without us there would have been no such request
	}
	row.Settings = terms.Encode()

	var spent cost.Savings
	if p == nil || x.leaf.IsZero() {
		spent.Add(row, transcript.Request{})
		return spent
	}
	spent.Add(row, p.last)
	spent.Folds, x.folds = x.folds, 0
	if !x.id.Side {
		p.noteOwn(row)
	}
	var tracker clients.Tracker
	parent := x.leaf
	for _, e := range answer {
		e.Seal(x.id.Session, parent)
		tracker.Annotate(e)
		e.Time, parent = row.Time, e.ID
	}
	db, id, log := x.engine.store, x.id, x.Log
	x.engine.later.add(func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		var err error
		if len(answer) > 0 && !terms.Fallback {
			_, err = db.Append(ctx, transcript.Session{Owner: id.Owner, ID: id.Session, Updated: row.Time}, answer)
		}
		if err == nil && !id.Side {
			err = db.AddRequest(ctx, id.Owner, id.Session, row)
		}
		if err != nil && !isErased(err) {
			log.Warn("the store failed, so a reply was not recorded", "cause", err)
		}
	})
	return spent
}

// correction gives the provider's count over our estimate. It only ever raises
// the estimate, which already errs high. What a provider adds to every request
// would swell the ratio for a small one, so those count for less.
func correction(counted int, estimate float64, budget int) float64 {
	damping := max(0, float64(budget)/4-estimate) / 2
	ratio := (float64(counted) + damping) / (estimate + damping)
	if ratio <= 1 {
		return 0
	}
	return min(mostCorrection, ratio*correctionMargin)
}
