package cli

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/report/quiz"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/text/textutil"
)

type evalOptions struct {
	eval.Options
	minCalls  int
	asJSON    bool
	quick     bool
	fourChars bool
	evidence  bool
	html      string
	model     modelOptions
}

// evalResult is what --json prints.
type evalResult struct {
	*eval.Report
	Quiz     *quiz.Report         `json:"quiz,omitempty"`
	Evidence *eval.EvidenceReport `json:"evidence,omitempty"`
	Matched  *quiz.MatchedReport  `json:"matched,omitempty"`
}

func newEvalCommand(a *app) *cobra.Command {
	o := evalOptions{Options: eval.Defaults(plan.DefaultBudget)}
	cmd := &cobra.Command{
		Use:   "eval [PATH...]",
		Short: "Replay transcripts and show what each policy loses and costs",
		Long: `Replay transcripts request by request, and show what each way of keeping to the
budget would have lost and cost. Nothing is stored, and nothing is sent anywhere
unless you give --model.

A PATH is a transcript, a folder of them, or - for standard input. With no PATH,
eval takes your most recent sessions from the clients that import knows.`,
		Example: `  unelide eval --budget 44000
  unelide eval sessions/ --min-calls 100 --html report.html
  unelide eval sessions/ --evidence
  unelide eval session.jsonl --budget 28000 --model NAME --upstream http://localhost:11434`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := a.settleEval(cmd.Flags(), &o); err != nil {
				return err
			}
			sessions, err := a.loadSessions(cmd.Context(), paths, o.minCalls, cmd.Flags().Changed("min-calls"))
			if err != nil {
				return err
			}
			return a.eval(cmd.Context(), sessions, o)
		},
	}
	f := cmd.Flags()
	// Eval compares the modes, so it takes every plan flag but that one.
	config.AddFlags(f, config.View|config.Replay, "mode")
	f.IntVar(&o.FixedTokens, "fixed-tokens", o.FixedTokens, "the `TOKENS` that stand for the system prompt and tools; if not given, recorded usage comes first")
	f.BoolVar(&o.fourChars, "four-chars", false, "count four characters to a token and ignore recorded usage, as the published tables do")
	f.Float64Var(&o.CacheRead, "cache-read", o.CacheRead, "the `PRICE` of a cached input token, over the list price")
	f.Float64Var(&o.CacheWrite, "cache-write", o.CacheWrite, "the `PRICE` of any other input token, over the list price")
	f.IntVar(&o.minCalls, "min-calls", 0,
		fmt.Sprintf("only sessions with at least `N` tool calls (default 0, or %d with no PATH)", recentMinCalls))
	f.BoolVar(&o.evidence, "evidence", false, "also measure evidence from earlier sessions; with --model, run tasks with it off and on")
	f.BoolVar(&o.quick, "quick", false, "measure only the index against the full history, and leave out what recall finds")
	f.BoolVar(&o.asJSON, "json", false, "print JSON")
	f.Var(nonEmpty{&o.html}, "html", "also write a report with charts to `FILE`")
	o.model.addFlags(f)
	return cmd
}

// settleEval checks the flags, and fits the default fixed prompt to a small budget.
func (a *app) settleEval(f *pflag.FlagSet, o *evalOptions) error {
	o.Settings = a.config.Plan
	o.Settings.Mode = plan.Index
	o.Calibrated, o.FixedGiven = !o.fourChars, f.Changed("fixed-tokens")
	if o.quick {
		o.Policies, o.SkipRecovery = []eval.Policy{eval.Index}, true
	}
	const maxPrice = 1000
	budget, fixed := textutil.Number(o.Settings.Budget), textutil.Number(o.FixedTokens)
	switch {
	case o.FixedTokens < 0 || o.minCalls < 0:
		return usageErrorf("--fixed-tokens and --min-calls cannot be negative")
	case math.IsNaN(o.CacheRead+o.CacheWrite) || o.CacheRead < 0 || o.CacheWrite <= 0 || max(o.CacheRead, o.CacheWrite) > maxPrice:
		return usageErrorf("--cache-read must be from 0, and --cache-write above 0, up to %d times the list price", maxPrice)
	case o.Settings.Budget > o.FixedTokens:
	case o.FixedGiven:
		return withHint(usageErrorf("a budget of %s tokens leaves no room after a fixed prompt of %s", budget, fixed),
			"raise --budget or lower --fixed-tokens")
	default:
		o.FixedTokens = replay.AssumedPrompt(o.Settings.Budget)
		a.notef("note: the usual fixed prompt of %s tokens would fill a budget of %s, so this assumes a quarter of it, %s; --fixed-tokens sets it",
			fixed, budget, textutil.Number(o.FixedTokens))
	}
	return o.model.settle(f)
}

func (a *app) eval(ctx context.Context, sessions []*eval.Session, o evalOptions) error {
	ask, err := a.prepareModel(ctx, sessions, o)
	if err != nil {
		return err
	}
	p := a.startProgress("replaying", len(sessions), "session")
	o.Progress = p.show
	report, err := eval.Run(ctx, sessions, o.Options)
	p.end()
	if err != nil {
		return err
	}

	result := evalResult{Report: report}
	if o.evidence {
		result.Evidence, err = eval.ReplayEvidence(ctx, sessions)
		if err != nil {
			return err
		}
	}
	// Answers that were paid for are shown even if a later request fails.
	var modelErr error
	if ask != nil {
		modelErr = ask(&result)
		if modelErr != nil && ctx.Err() == nil {
			modelErr = withHint(modelErr, "check --upstream, --model, --api and "+o.model.provider.KeyVariable())
		}
	}
	if o.asJSON {
		err = a.printJSON(result)
	} else {
		err = a.printText(result.text())
	}
	if err != nil {
		return err
	}
	if index := report.Of(eval.Index); index.OverBudget > 0 {
		a.notef("warning: in %s the pinned parts alone pass the budget; raise --budget", textutil.Count(index.OverBudget, "request"))
	} else if index.Folds == 0 {
		a.notef("note: nothing had to fold; try a lower --budget, or longer sessions")
	}
	if o.html != "" {
		if err := a.writeReport(report, o.html); err != nil {
			return err
		}
	}
	return modelErr
}

func (a *app) writeReport(report *eval.Report, path string) error {
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	a.notef("wrote %s", path)
	return nil
}

func (r evalResult) text() string {
	text := r.Terms() + "\n\n" + aligned(r.Table()) + "\n" + r.Saving() + `

An edit is blind when the lines that it reuses are out of view. Paged cost adds
reading them again, and a cache that lapses when the session was idle.
A miss is a path, id or name that the agent typed again when it was out of view.
These figures show what was within the model's reach, not task success.
`
	if r.Quiz != nil {
		text += fmt.Sprintf("\nQuestions on folded results, put to %s\n\n%s", cell(r.Quiz.Model), aligned(r.Quiz.Table()))
	}
	if e := r.Evidence; e != nil {
		text += fmt.Sprintf("\nEvidence, in %s that followed another of the same agent and repository\n\n%s",
			textutil.Count(e.Sessions, "session"), aligned(e.Table()))
	}
	if r.Matched != nil {
		text += fmt.Sprintf("\nTasks with evidence off and on, set to %s\n\n%s", cell(r.Matched.Model), aligned(r.Matched.Table()))
	}
	return text
}

// aligned lays rows out with the first column to the left and the rest to the right.
func aligned(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], textutil.Chars(text))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&b, "%-*s", widths[0], row[0])
		for i, text := range row[1:] {
			fmt.Fprintf(&b, "  %*s", widths[i+1], text)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// progress counts on stderr: in place on a terminal, and otherwise in one line.
type progress struct {
	app     *app
	verb    string
	total   string
	inPlace bool
}

func (a *app) startProgress(verb string, total int, noun string) progress {
	p := progress{a, verb, textutil.Count(total, noun), isTerminal(a.stderr)}
	if !p.inPlace {
		a.notef("%s %s", verb, p.total)
	}
	p.show(0)
	return p
}

func (p progress) show(done int) {
	if p.inPlace {
		fmt.Fprintf(p.app.stderr, "\r%s: %s of %s", p.verb, textutil.Number(done), p.total)
	}
}

func (p progress) end() {
	if p.inPlace {
		fmt.Fprint(p.app.stderr, "\r\x1b[K")
	}
}
