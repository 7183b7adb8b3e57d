package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/tokens"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// past is what earlier views of a session left in the store.
type past struct {
	owner, session string
	records        []transcript.Record
	sent           []sentView // oldest first
}

type sentView struct {
	leaf   transcript.ID
	budget int
}

// storedSettings is the JSON in a request's row.
type storedSettings struct {
	Budget      int       `json:"budget"`
	Mode        plan.Mode `json:"mode"`
	KeepFirst   int       `json:"keep_first"`
	MaxMessages int       `json:"max_messages,omitempty"`
}

func encodeSettings(s plan.Settings) string {
	text, _ := json.Marshal(storedSettings{s.Budget, s.Mode, s.KeepFirst, s.MaxMessages}) // plain fields cannot fail
	return string(text)
}

func (e *Engine) loadPast(ctx context.Context, owner, session string) (*past, error) {
	records, err := e.store.Records(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	requests, err := e.store.Requests(ctx, owner, session)
	if err != nil {
		return nil, err
	}
	p := &past{owner: owner, session: session, records: records}
	for _, r := range requests {
		var s storedSettings
		_ = json.Unmarshal([]byte(r.Settings), &s) // without them a fold only lacks its cause
		p.sent = append(p.sent, sentView{r.Leaf, s.Budget})
	}
	return p, nil
}

// inform tells the planner how much of path was sent before.
func (p *past) inform(call plan.Call, path *plan.Path) plan.Call {
	for i := len(p.sent) - 1; i >= 0; i-- {
		if at, ok := path.Position(p.sent[i].leaf); ok && at >= call.Sent {
			call.Sent, call.SentBudget = at+1, p.sent[i].budget
		}
	}
	return call
}

// raceRounds bounds how often a view is planned again after losing a race.
const raceRounds = 5

// view plans the view of a stored path and makes its records durable. If
// another writer folds first, both use that writer's fold.
func (e *Engine) view(ctx context.Context, p *past, path *plan.Path, settings plan.Settings, call plan.Call) (plan.Plan, error) {
	for range raceRounds {
		next, err := plan.Next(path, p.records, settings, p.inform(call, path))
		if err != nil || len(next.New) == 0 {
			return next, err
		}
		won, err := e.store.AddRecords(ctx, p.owner, p.session, next.New)
		if err != nil {
			return plan.Plan{}, fmt.Errorf("store the fold: %w", err)
		}
		if won {
			p.records = append(p.records, next.New...)
			return next, nil
		}
		if p.records, err = e.store.Records(ctx, p.owner, p.session); err != nil {
			return plan.Plan{}, err
		}
	}
	return plan.Plan{}, errors.New("other writers keep changing this session's view")
}

// describe gives what the planner needs to know of a request beside its messages.
func describe(r *wire.Request) plan.Call {
	call := plan.Call{FixedTokens: tokens.Estimate(string(r.Frame()))}
	switch {
	case r.API != transcript.Anthropic:
	case wire.BindsThinking(r.Model):
		call.Thinking = plan.BoundThinking
	case r.ManualThinking():
		call.Thinking = plan.LeadingThinking
	}
	return call
}
