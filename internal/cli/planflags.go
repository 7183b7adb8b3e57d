package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/plan"
)

// addPlanFlags adds the flags that shape a view, and sets their defaults.
func addPlanFlags(cmd *cobra.Command, s *plan.Settings) {
	*s = plan.Defaults(plan.DefaultBudget)
	f := cmd.Flags()
	f.IntVar(&s.Budget, "budget", s.Budget, "the most `TOKENS` in a request, system prompt and tools included")
	f.StringVar((*string)(&s.Mode), "mode", string(s.Mode), "what a fold holds: index or marker")
	f.IntVar(&s.KeepFirst, "keep-first", s.KeepFirst, "pin the first `N` messages after the leading directives")
	f.IntVar(&s.MaxMessages, "max-messages", 0, "also fold when the view would pass `N` messages")
	f.Var(spillFlag{&s.Spill}, "spill",
		"spill results over `[TOOL=]CHARS` characters, or never with off; may be repeated (default 25000, shell=30000)")
	f.Var(sizeFlag{&s.Spill.Preview}, "preview", "show `CHARS` characters of a spilled result, or none with off (default 4000)")
}

// sizeFlag is a number of characters, or off.
type sizeFlag struct{ chars *int }

func (sizeFlag) String() string { return "" }
func (sizeFlag) Type() string   { return "size" }

func (f sizeFlag) Set(s string) error {
	n, err := strconv.Atoi(s)
	switch {
	case s == "off":
		n = plan.Off
	case err != nil || n <= 0:
		return errors.New("want a positive number of characters, or off")
	}
	*f.chars = n
	return nil
}

// spillFlag is a size for all tools, or for one.
type spillFlag struct{ spill *plan.Spill }

func (spillFlag) String() string { return "" }
func (spillFlag) Type() string   { return "size" }

func (f spillFlag) Set(s string) error {
	tool, size, named := strings.Cut(s, "=")
	if !named {
		return sizeFlag{&f.spill.Chars}.Set(s)
	}
	if tool == "" {
		return errors.New("want a tool's name before =")
	}
	var chars int
	if err := (sizeFlag{&chars}).Set(size); err != nil {
		return err
	}
	if f.spill.Tools == nil {
		f.spill.Tools = map[string]int{}
	}
	f.spill.Tools[client.Canonical(tool)] = chars
	return nil
}
