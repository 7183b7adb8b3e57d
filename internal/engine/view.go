package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// past is what earlier views of a session left in the store.
type past struct {
	owner, session string
	records        []transcript.Record
	sent           []sentView         // oldest first
	last           transcript.Request // without its prompt and tools
	lessons        lessons
	ceilingSince   int // the window in which the ceiling was learnt

	cursor   store.Cursor
	read     int                  // the records that came from the store; this process's own follow
	unread   []transcript.Request // this process's own rows, until they come back
	hiddenAt []transcript.ID      // where others have put hidden turns
}

type sentView struct {
	leaf   transcript.ID
	budget int
}

func termsOf(s plan.Settings) transcript.Terms {
	return transcript.Terms{Budget: s.Budget, Mode: string(s.Mode), KeepFirst: s.KeepFirst, MaxMessages: s.MaxMessages}
}

type lessons = transcript.Calibration

func (e *Engine) loadPast(ctx context.Context, owner, session string) (*past, error) {
	p := &past{owner: owner, session: session}
	if _, err := e.catchUp(ctx, p); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *past) note(r transcript.Request) {
	terms := r.Terms()
	r.Prompt, r.Tools = "", ""
	if terms.Ceiling != p.lessons.Ceiling {
		p.ceilingSince = r.Window
	}
	p.sent, p.last, p.lessons = append(p.sent, sentView{r.Leaf, terms.Budget}), r, terms.Calibration
}

// An overflow may have been a passing fault. Trying the budget again costs one
// refusal, so a ceiling is kept for only so many folds.
const ceilingFolds = 8

// learnt gives the lessons that still hold for a model under a budget.
func (p *past) learnt(model string, budget int) lessons {
	if p == nil || len(p.sent) == 0 || p.last.Model != model {
		return lessons{}
	}
	known := p.lessons
	if budget > p.sent[len(p.sent)-1].budget || p.last.Window-p.ceilingSince >= ceilingFolds {
		known.Ceiling = 0
	}
	return known
}

// inform tells the planner how much of path was sent before.
func (p *past) inform(call plan.Call, path *plan.Path) plan.Call {
	call.Erasures = p.cursor.Erasures
	for i := len(p.sent) - 1; i >= 0; i-- {
		if at, ok := path.Position(p.sent[i].leaf); ok && at >= call.Sent {
			call.Sent, call.SentBudget = at+1, p.sent[i].budget
		}
	}
	return call
}

// addRecords stores records, or else learns the ones that beat them.
func (e *Engine) addRecords(ctx context.Context, p *past, records ...transcript.Record) (won bool, err error) {
	erasures := p.cursor.Erasures
	for i := range records {
		records[i].Detail.Erasures = erasures
	}
	if won, err = e.store.AddRecords(ctx, p.owner, p.session, records); err != nil {
		return false, err
	}
	if won {
		p.records = append(p.records, records...)
		return true, nil
	}
	if _, err = e.catchUp(ctx, p); err == nil && p.cursor.Erasures != erasures {
		err = errErasedSince
	}
	return false, err
}

// raceRounds bounds how often a view is planned again after losing a race.
const raceRounds = 5

// view plans the view of a stored path and makes its records durable. If
// another writer folds first, both use that writer's fold.
func (e *Engine) view(ctx context.Context, p *past, path *plan.Path, settings plan.Settings, call plan.Call, with aids) (plan.Plan, error) {
	call = p.inform(call, path)
	if message, ok := plan.WantsMatches(path, settings, call); ok {
		earlier := e.Reader(store.Scope{Owner: p.owner, Sessions: []string{p.session}, Leaf: message.Parent})
		earlier.Allow = with.Allow
		var err error
		if call.Matches, err = matches(ctx, earlier, message); err != nil {
			with.Log.Warn("going on without chat recall", "cause", err)
		}
	}
	for range raceRounds {
		next, err := plan.Next(path, p.records, settings, call)
		if err == nil && next.Need != nil {
			call.Summary = with.summarize(ctx, next.Need, path, settings.Budget)
			next, err = plan.Next(path, p.records, settings, call)
		}
		if err != nil || len(next.New) == 0 {
			return next, err
		}
		if won, err := e.addRecords(ctx, p, next.New...); err != nil {
			return plan.Plan{}, fmt.Errorf("store the fold: %w", err)
		} else if won {
			return next, nil
		}
	}
	return plan.Plan{}, errors.New("other writers keep changing this session's view")
}

// describe gives what the planner needs to know of a request beside its messages.
func describe(r *wire.Request, count func(string) int) plan.Call {
	return plan.Call{FixedTokens: count(string(r.Frame())), Thinking: r.ThinkingRule()}
}
