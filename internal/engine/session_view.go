package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/plan"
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
	row   transcript.Request
	terms transcript.Terms
}

// View puts the session's view in request, which has no messages but leading
// directives. A nil request stands for one with our tools and nothing else. If
// the pins don't fit, the error is a *plan.BudgetError.
func (s *Session) View(ctx context.Context, request []byte) (out Rendered, err error) {
	f, err := s.readFrame(request)
	if err != nil {
		return out, invalid("request", err)
	}
	show := func(c *Conversation) error {
		if len(s.path.Entries()) == 0 {
			return invalid("session", ErrNoMessages)
		}
		known := s.past.calibration(f.request.Model, s.options.Settings.Budget)
		f.call.Correction, f.call.Ceiling = known.Correction, known.Ceiling
		f.call.CacheLapsed = s.past.cacheLapsed(f.request, s.options.Settings)
		next, err := c.view(ctx, &s.past, s.path, &s.held, f.call, &s.options)
		if err != nil {
			return err
		}
		out.Request, err = s.render(&f, next.View)
		if err != nil {
			return err
		}
		if len(next.New) > 0 && f.call.Reach == plan.ByAsking && len(f.request.ToolNames()) > 0 {
			c.warnOnce(s.options.Log, "history is omitted, but the request lacks the session's tools, so the model cannot get it back")
		}
		out.Tokens, out.Window, s.fixed = next.Tokens, next.Window, f.call.FixedTokens
		known.Correction = next.Correction
		s.viewed = &viewed{f.row(s.leaf(), next), s.options.terms(known)}
		s.viewed.terms.News = newsOf(&s.past, s.path, f.call, len(s.path.Entries()))
		return nil
	}
	frozen := func(c *Conversation) error {
		f.call.Frozen = true
		return show(c)
	}
	err = s.step(ctx, show, frozen)
	if errors.Is(err, errErasedSince) {
		err = s.step(ctx, show, frozen)
	}
	return out, err
}

func (s *Session) readFrame(request []byte) (frame, error) {
	if request == nil {
		f, err := readFrame(s.blank.With(nil, s.Tools()...), nil, s.options.Counter)
		f.call.Thinking = s.blank.StrictestThinkingRule() // since the model is unknown
		return f, err
	}
	r, err := wire.Blank(s.blank.API, request)
	if err != nil {
		return frame{}, err
	}
	f, err := readFrame(r, nil, s.options.Counter)
	if err == nil && f.directives < len(r.Messages) {
		err = errors.New("it holds history: append that, and leave only the system prompt in the request")
	}
	return f, err
}

// render splices only the entries in view, so that folded ones cost nothing.
// Calls that still wait get the result that they would be abandoned with.
func (s *Session) render(f *frame, shown transcript.View) (*wire.Request, error) {
	t := s.tail()
	known := len(t.entries)
	if err := t.abandon(nil); err != nil {
		return nil, err
	}
	for _, e := range t.entries[known:] {
		shown = append(shown, transcript.Item{Entry: e})
	}
	r := f.request
	messages, view := slices.Clone(r.Messages), f.leading()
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
