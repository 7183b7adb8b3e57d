package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/recall"
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usageErrorf makes an error that exits with 2.
func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

// withHint adds the next step, which is printed on a "hint:" line.
func withHint(err error, hint string) error { return hintedError{err, hint} }

// fail reports err and gives its exit code.
func (a *app) fail(cmd *cobra.Command, err error) int {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	code, hint := 1, ""
	if errors.As(err, new(usageError)) || errors.Is(err, recall.ErrInvalid) {
		code, hint = 2, fmt.Sprintf("run `%s --help`", cmd.CommandPath())
	}
	if hinted, ok := errors.AsType[hintedError](err); ok {
		hint = hinted.hint
	}
	a.notef("error: %s", strings.TrimSpace(err.Error()))
	if hint != "" {
		a.notef("hint: %s", hint)
	}
	return code
}
