package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

type compactOptions struct {
	to, model string
	fresh     bool
}

func newCompactCommand(a *app) *cobra.Command {
	var o compactOptions
	cmd := &cobra.Command{
		Use:   "compact FILE",
		Short: "Store a transcript and print the view that fits a token budget",
		Long: `Store a transcript and print what a model would be sent within the budget.
Old turns fold into an index and large results spill to a preview; search and
read get all of it back. FILE is - for standard input.`,
		Example: `  unelide compact session.jsonl --budget 32000
  unelide compact request.json --budget 8000 --to anthropic > smaller.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !isTerminal(a.stdin) && cmd.Flags().Changed("budget") {
				return nil
			}
			return oneArg("FILE")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.compact(cmd.Context(), append(args, "-")[0], o)
		},
	}
	config.AddFlags(cmd.Flags(), config.View)
	cmd.Flags().Var(nonEmpty{&o.to}, "to", "print a request body for this `API`: "+wire.Choices())
	cmd.Flags().Var(nonEmpty{&o.model}, "model", "the model `NAME` in that body (default: the transcript's, for the same provider)")
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "ignore this session's stored folds, and store no new ones")
	return cmd
}

func (a *app) compact(ctx context.Context, file string, o compactOptions) error {
	to := transcript.API(o.to)
	if to != "" && !slices.Contains(wire.Names(), o.to) {
		return usageErrorf("unknown API %q for --to: use %s", o.to, wire.Choices())
	}
	name, t, err := a.readTranscript(ctx, file)
	if err != nil {
		return err
	}
	reportProblems(a, name, t)

	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	c, err := e.Compact(ctx, a.config.Owner, t, a.config.Plan, o.fresh)
	if over, ok := errors.AsType[*plan.BudgetError](err); ok {
		return withHint(fmt.Errorf("%s: %w", name, err),
			fmt.Sprintf("raise --budget above %d; the transcript is stored, so search and read work now", over.Need))
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	if to == "" {
		err = a.printText(readableView(t, c.View))
	} else {
		err = a.printBody(c, to, o.model)
	}
	if err == nil {
		a.reportSaving(t, c, a.config.Plan.Budget)
	}
	return err
}

func (a *app) printBody(c *engine.Compacted, to transcript.API, model string) error {
	body, err := c.Body(to, model)
	if err != nil {
		return err
	}
	return a.printText(string(body) + "\n")
}

func (a *app) reportSaving(t *source.Transcript, c *engine.Compacted, budget int) {
	spills, folded := 0, 0
	for _, it := range c.View {
		for _, swap := range it.Swaps {
			if plan.IsPreview(swap.Text) {
				spills++
			}
		}
	}
	if c.Fold != nil {
		folded = c.Fold.Turns
	}
	session := cell(t.Session.ID)
	if t.Session.Agent != "" {
		session += " (" + cell(t.Session.Agent) + ")"
	}
	a.notef("session %s: %s of %s records were new to the store",
		session, textutil.Number(c.Added), textutil.Number(len(t.Entries)))
	a.notef("%s → %s tokens by estimate, in a budget of %s: saved %d%%, with %s folded and %s spilled",
		textutil.Number(c.FullTokens), textutil.Number(c.Tokens), textutil.Number(budget),
		100*max(0, c.FullTokens-c.Tokens)/c.FullTokens, textutil.Count(folded, "turn"), textutil.Count(spills, "result"))
	if c.Fold != nil && c.Fold.Budget < budget && len(c.New) == 0 {
		a.notef("note: this keeps the fold made for a budget of %s, so that the prompt stays cached; --fresh plans anew",
			textutil.Number(c.Fold.Budget))
	}
}
