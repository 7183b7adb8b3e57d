package unelide

import (
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/transcript"
)

// The errors to test for with [errors.Is].
var (
	// ErrInvalid marks a message, request, query or option that is wrong in itself.
	ErrInvalid = recall.ErrInvalid
	// ErrNotFound marks a ref that is unknown, out of scope or not authorised, and
	// a [Scope] that holds no session.
	ErrNotFound = transcript.ErrNotFound
	// ErrExpired marks a session, or a ref in it, that is past its retention.
	ErrExpired = transcript.ErrExpired
	// ErrPurged marks a ref whose event was erased for good.
	ErrPurged = transcript.ErrPurged
)

// A BudgetError says that the system prompt, tools and pinned messages alone pass
// the budget. Nothing is lost: open the session again with a larger one.
type BudgetError struct {
	Need   int // tokens in the smallest valid view
	Budget int // tokens allowed
}

// Error gives both numbers.
func (e *BudgetError) Error() string {
	return fmt.Sprintf("unelide: the smallest view needs %d tokens, and the budget is %d", e.Need, e.Budget)
}

// public gives an inner error as callers test for it.
func public(err error) error {
	if over, ok := errors.AsType[*plan.BudgetError](err); ok {
		return &BudgetError{Need: over.Need, Budget: over.Budget}
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, evidence.ErrScope):
		return fmt.Errorf("unelide: %w: %w", ErrNotFound, err)
	case errors.Is(err, recall.ErrMalformedRef):
		return fmt.Errorf("unelide: %w ref: %w", ErrInvalid, err)
	}
	return fmt.Errorf("unelide: %w", err)
}
