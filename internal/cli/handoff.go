package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
)

// briefingTokens is the usual budget of a briefing. It stays in every view of the next session.
const briefingTokens = 20_000

func newHandoffCommand(a *app) *cobra.Command {
	var budget int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "handoff [SESSION]",
		Short: "Print a briefing from which any agent can carry on",
		Long: `Print a briefing from which any agent can carry on: the task, the rules, where
the work stands, the files in hand, and how to recall the rest. With no SESSION
it takes the latest in this repository. It changes nothing in the store.`,
		Example: `  unelide handoff 3f2a > briefing.md
  unelide handoff 3f2a --budget 8000 --json
  unelide run --from 3f2a -- codex`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if budget < 1 {
				return usageErrorf("--budget is %d, and must be at least 1", budget)
			}
			e, err := a.openEngine(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			write := e.HandoffAbout
			if cmd.Flags().Changed("budget") {
				write = e.Handoff
			}
			s, err := a.handedOver(cmd.Context(), e, append(args, ".")[0])
			if err != nil {
				return err
			}
			b, err := write(cmd.Context(), s, budget)
			if over, ok := errors.AsType[*plan.BudgetError](err); ok {
				return withHint(err, fmt.Sprintf("raise --budget above %d, or leave it out", over.Need))
			} else if err != nil {
				return fmt.Errorf("session %s: %w", cell(s.ID), err)
			}
			a.noteBriefing(b)
			if asJSON {
				return a.printJSON(b)
			}
			return a.printText(b.Text)
		},
	}
	cmd.Flags().IntVar(&budget, "budget", briefingTokens, "the most `TOKENS` in the briefing; the default grows if the pinned messages need it")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) noteBriefing(b engine.Briefing) {
	a.notef("briefing from session %s (%s): %s tokens by estimate, with %s folded",
		cell(b.Session), cell(b.Agent), textutil.Number(b.Tokens), textutil.Count(b.FoldedTurns, "turn"))
}

// handedOver finds a session by its id, or for "." the latest in this repository.
func (a *app) handedOver(ctx context.Context, e *engine.Engine, name string) (store.SessionInfo, error) {
	r := e.Reader(store.Scope{Owner: a.config.Owner, All: true})
	if name != "." {
		s, err := r.Live(ctx, name)
		return s, hintMissing(ctx, r, err, sessionsHint)
	}
	repo, folder := repoOf(".")
	a.noteBacklog(ctx, r)
	return latestIn(ctx, r, repo, folder)
}

// latestIn gives a repository's latest session that is not a sub-agent's, if it has one.
func latestIn(ctx context.Context, r recall.Reader, repo, folder string) (store.SessionInfo, error) {
	sessions, err := r.Sessions(ctx)
	if err != nil {
		return store.SessionInfo{}, err
	}
	here := recall.Filter{Repo: &repo, RepoFolder: folder}
	sessions = slices.DeleteFunc(sessions, func(s store.SessionInfo) bool { return !here.InRepo(s) || s.Expired(time.Now()) })
	if len(sessions) == 0 {
		return store.SessionInfo{}, withHint(fmt.Errorf("no stored session is in the repository %s", cell(repo)),
			"`unelide import` stores your history, and "+sessionsHint)
	}
	return sessions[max(0, slices.IndexFunc(sessions, func(s store.SessionInfo) bool { return s.Parent == "" }))], nil
}

// briefingFrom writes the briefing for run, which leaves most of the budget to the new work.
func (a *app) briefingFrom(ctx context.Context, e *engine.Engine, name string) (engine.Briefing, error) {
	s, err := a.handedOver(ctx, e, name)
	if err != nil {
		return engine.Briefing{}, err
	}
	b, err := e.HandoffAbout(ctx, s, min(briefingTokens, a.config.Plan.Budget/4))
	if err != nil {
		return b, fmt.Errorf("session %s: %w", cell(s.ID), err)
	}
	a.noteBriefing(b)
	return b, nil
}
