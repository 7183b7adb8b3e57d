package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/text/textutil"
)

// oneArg accepts exactly one argument, called name in messages.
func oneArg(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, got %s", cmd.Name(), name, textutil.Count(len(args), "argument"))
		}
		return nil
	}
}

// nonEmpty is a string flag that refuses "", which is usually a script's unset
// variable and must not pass for the default.
type nonEmpty struct{ value *string }

func (f nonEmpty) String() string { return *f.value }
func (f nonEmpty) Type() string   { return "string" }

func (f nonEmpty) Set(s string) error {
	if s == "" {
		return errors.New("it is empty")
	}
	*f.value = s
	return nil
}

// optional is a string flag that stays nil unless it is given.
type optional struct{ value **string }

func (f optional) Type() string { return "string" }

func (f optional) String() string {
	if *f.value == nil {
		return ""
	}
	return **f.value
}

func (f optional) Set(s string) error {
	*f.value = &s
	return nil
}
