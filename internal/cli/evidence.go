package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
)

func newEvidenceCommand(a *app) *cobra.Command {
	var (
		req      evidence.Request
		scope    evidence.Scope
		maxChars int
		asJSON   bool
	)
	cmd := &cobra.Command{
		Use:   "evidence QUERY",
		Short: "Ask what an agent's earlier sessions in a repository tried",
		Long: `Ask what an agent's earlier sessions in a repository tried: commands that failed,
what later made them pass, files changed, decisions and blockers. It only reads.
It assumes this folder's repository, its latest agent and the trigger operator,
and says so. Name others as the sessions command prints them.`,
		Example: `  unelide evidence "flaky checkout test" --trigger handoff --agent claude-code --repo /home/dev/checkout
  unelide evidence "lint" --command "make lint" --trigger operator --asking 3f2a41c2-7b1e-4c55-9a3d-52f0e8b7a914 --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scope.Owner = a.config.Owner
			if scope.Sessions < 1 || maxChars < 1 {
				return usageErrorf("--recent and --max-chars must be positive")
			}
			e, err := a.openEngine(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			if err := a.assumeScope(cmd.Context(), e, &scope, &req); err != nil {
				return err
			}
			source := e.Evidence(scope)
			source.MaxChars, req.Query = maxChars, strings.Join(args, " ")
			answer, err := source.Ask(cmd.Context(), req)
			switch {
			case errors.Is(err, evidence.ErrScope):
				return withHint(err, sessionsHint+", with their agents and repositories")
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(answer)
			}
			return a.printText(answer.Packet.Text() + "\n")
		},
	}
	f := cmd.Flags()
	config.AddFlags(f, config.Evidence)
	f.Var(nonEmpty{&req.Trigger}, "trigger", "the `REASON` for asking: "+strings.Join(evidence.Triggers, ", "))
	f.Var(nonEmpty{&req.Command}, "command", "say whether this `COMMAND` is new, failed before or passed before")
	f.Var(nonEmpty{&req.Session}, "session", "narrow the scope to the session with this `ID`")
	f.Var(nonEmpty{&scope.Agent}, "agent", "the `AGENT` whose sessions count")
	f.Var(nonEmpty{&scope.Repo}, "repo", "the `REPOSITORY` whose sessions count")
	f.Var(nonEmpty{&scope.Asking}, "asking", "leave out the session with this `ID`, and default to its agent, repository and revision")
	f.Var(nonEmpty{&scope.Revision}, "revision", "count the sessions at this `COMMIT` however old they are")
	f.BoolVar(&scope.AllAgents, "all-agents", false, "count other agents' sessions in the repository too")
	f.IntVar(&scope.Sessions, "recent", evidence.DefaultSessions, "count the latest `N` sessions")
	f.IntVar(&maxChars, "max-chars", evidence.DefaultChars, "the most `CHARS` in the packet")
	f.BoolVar(&asJSON, "json", false, "print the packet and its receipt as JSON")
	return cmd
}

// assumeScope fills in what a person left out, and says so. The model's tool has no defaults.
func (a *app) assumeScope(ctx context.Context, e *engine.Engine, scope *evidence.Scope, req *evidence.Request) error {
	var assumed []string
	folder := ""
	if scope.Repo == "." || scope.Repo == "" && scope.Asking == "" {
		scope.Repo, folder = repoOf(".")
		assumed = append(assumed, "--repo", cell(redact.Text(scope.Repo)))
	}
	if scope.Agent == "" && scope.Asking == "" {
		latest, err := latestIn(ctx, e.Reader(store.Scope{Owner: scope.Owner, All: true}), scope.Repo, folder)
		if err != nil {
			return err
		}
		scope.Agent = latest.Agent
		assumed = append(assumed, "--agent", cell(scope.Agent))
	}
	if req.Trigger == "" {
		req.Trigger = "operator"
		assumed = append(assumed, "--trigger", req.Trigger)
	}
	if len(assumed) > 0 {
		a.notef("assuming %s", strings.Join(assumed, " "))
	}
	return nil
}
