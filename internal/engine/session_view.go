package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Rendered is a view as a request.
type Rendered struct {
	*wire.Request
	Tokens, Window int
}

// viewed is a view whose row waits for the provider's usage.
type viewed struct {
	row     transcript.Request
	lessons lessons // that it was planned with
}

// View puts the session's view in frame, a request with no messages but leading
// directives. A nil frame stands for one with our tools and nothing else. If the
// pins don't fit, the error is a *plan.BudgetError.
func (s *Session) View(ctx context.Context, frame []byte) (out Rendered, err error) {
	r := s.blank.With(nil, s.Tools()...)
	if frame != nil {
		if r, err = wire.Blank(s.blank.API, frame); err != nil {
			return out, invalid("request", err)
		}
	}
	counter := s.policy.Counter
	lead, prompt, leadTokens, err := directives(r, counter)
	if err == nil && lead < len(r.Messages) {
		err = errors.New("it holds history: append that, and leave only the system prompt in the request")
	}
	if err != nil {
		return out, invalid("request", err)
	}
	call, names := describe(r, counter.Text), r.ToolNames()
	call.FixedTokens += leadTokens
	call.CanWriteNotes = slices.ContainsFunc(names, func(name string) bool { return clients.Is(name, notes.WriteTool) })
	if !slices.ContainsFunc(names, func(name string) bool { return clients.Is(name, recall.ReadTool) }) {
		call.Reach = plan.ByAsking
	}
	if frame == nil {
		call.Thinking = r.StrictestThinkingRule() // since the model is unknown
	}

	show := func() error {
		if len(s.path.Entries()) == 0 {
			return invalid("session", ErrNoMessages)
		}
		known := s.past.learnt(r.Model, s.policy.Settings.Budget)
		call.Correction, call.Ceiling = known.Correction, known.Ceiling
		next, err := s.engine.view(ctx, s.past, s.path, s.policy.Settings, call, s.policy.aids())
		if err != nil {
			return err
		}
		if out.Request, err = s.render(r, next.View); err != nil {
			return err
		}
		if len(next.New) > 0 && call.Reach == plan.ByAsking && len(names) > 0 && !s.warned {
			s.warned = true
			s.policy.Log.Warn("history is omitted, but the request lacks the session's tools, so the model cannot get it back")
		}
		out.Tokens, out.Window, s.fixed = next.Tokens, next.Window, call.FixedTokens
		s.viewed = &viewed{lessons: known, row: transcript.Request{
			Leaf: s.leaf(), Window: next.Window, API: r.API, Model: r.Model, Prompt: prompt, Tools: string(r.Tools),
			FullTokens: next.FullTokens, ViewTokens: next.Tokens, Time: time.Now(),
		}}
		return nil
	}
	frozen := func() error {
		call.Frozen = true
		return show()
	}
	if err = s.lockedOr(ctx, show, frozen); errors.Is(err, errErasedSince) {
		err = s.lockedOr(ctx, show, frozen)
	}
	return out, err
}

// render splices only the entries in view, so that folded ones cost nothing.
// Calls that still wait get the result that they would be abandoned with.
func (s *Session) render(r *wire.Request, shown transcript.View) (*wire.Request, error) {
	t := s.tail()
	known := len(t.entries)
	if err := t.abandon(nil); err != nil {
		return nil, err
	}
	for _, e := range t.entries[known:] {
		shown = append(shown, transcript.Item{Entry: e})
	}
	messages := slices.Clone(r.Messages)
	view := make(transcript.View, 0, len(messages)+len(shown))
	for i := range messages {
		view = append(view, transcript.Item{Entry: directive, Position: i})
	}
	for _, it := range wire.Restate(r.API, shown) {
		if it.Entry != nil {
			it.Position, messages = len(messages), append(messages, it.Entry.Wire)
		}
		view = append(view, it)
	}
	body, err := r.With(messages).Splice(view)
	if err != nil {
		return nil, err
	}
	return wire.Split(r.API, body)
}

// account learns from the usage of the last view, and stores its row in the background.
func (s *Session) account(usage transcript.Usage) {
	if s.viewed == nil {
		return
	}
	row, terms := s.viewed.row, termsOf(s.policy.Settings)
	terms.Calibration, s.viewed = s.viewed.lessons, nil
	if usage.Input > 0 {
		terms.Correction = correction(usage.Input, float64(row.ViewTokens)/max(1, terms.Correction), terms.Budget)
	}
	row.Usage, row.Settings = usage, terms.Encode()
	s.past.sent = s.past.sent[:0] // a session's path only grows, so the last view covers the others
	s.past.noteOwn(row)
	s.engine.later.add(func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		if err := s.engine.store.AddRequest(ctx, s.id.Owner, s.id.Session, row); err != nil && !isErased(err) {
			s.policy.Log.Warn("the store failed, so a request's usage was not recorded", "cause", err)
		}
	})
}
