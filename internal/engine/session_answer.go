package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/wire"
)

// Answer answers the waiting calls to Tools, and appends their results with any
// pictures and documents. The host's own results must be in first, because in
// some formats media come in a message that ends the iteration.
func (s *Session) Answer(ctx context.Context) error {
	var calls []waitingCall
	err := s.step(ctx, func(*Conversation) error {
		calls = s.tail().waiting
		return nil
	}, nil)
	if err != nil || len(calls) == 0 {
		return err
	}
	for _, call := range calls {
		if !slices.ContainsFunc(s.Tools(), func(tool wire.Tool) bool { return tool.Name == call.Tool }) {
			return invalid("history", fmt.Errorf("the call %.80q is to a tool of yours, and needs its result first", call.CallID))
		}
	}
	results := make([]wire.Result, len(calls))
	for i, call := range calls {
		r, err := s.readerFor(ctx, call.Tool, []byte(call.Text))
		if err != nil {
			return err
		}
		answer, err := r.Answer(ctx, call.Tool, []byte(call.Text))
		results[i] = resultOf(call.Event, answer, err)
	}
	_, err = s.Append(ctx, Addition{Values: s.blank.Answer(results...)})
	return err
}
