package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
)

// raceRounds bounds how often a view is planned again after losing a race.
const raceRounds = 5

// view plans the view of a stored path and makes its records durable. If
// another writer folds first, both use that writer's fold.
func (c *Conversation) view(ctx context.Context, p *past, path *plan.Path, h *held, call plan.Call, o *Options) (plan.Plan, error) {
	call = p.inform(call, path)
	if message, ok := plan.WantsMatches(path, o.Settings, call); ok {
		earlier := c.engine.Reader(store.Scope{Owner: c.owner, Sessions: []string{c.session}, Leaf: message.Parent})
		earlier.Allow = o.Allow
		found, err := matches(ctx, earlier, message)
		if err != nil {
			o.Log.Warn("going on without chat recall", "cause", err)
		}
		call.Matches = found
	}
	for range raceRounds {
		records, err := c.recordsFor(ctx, path, p.records, p.cursor.Erasures, h)
		if err != nil {
			return plan.Plan{}, err
		}
		next, err := plan.Next(path, records, o.Settings, call)
		if err == nil && next.Need != nil {
			call.Summary = o.summarize(ctx, next.Need, path)
			next, err = plan.Next(path, records, o.Settings, call)
		}
		if err != nil || len(next.New) == 0 {
			return next, err
		}
		won, err := c.addRecords(ctx, p, next.New...)
		if err != nil {
			return plan.Plan{}, fmt.Errorf("store the fold: %w", err)
		}
		if won {
			h.add(path, next.New)
			return next, nil
		}
	}
	return plan.Plan{}, errors.New("other writers keep changing this session's view")
}
