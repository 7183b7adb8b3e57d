package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/recall/evidence"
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
Name the agent and the repository as the sessions command prints them.`,
		Example: `  unelide evidence "flaky checkout test" --trigger handoff --agent claude-code --repo /home/dev/checkout
  unelide evidence "lint" --command "make lint" --trigger operator --asking 3f2a41c2-7b1e-4c55-9a3d-52f0e8b7a914 --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scope.Owner = a.config.Owner
			if scope.Asking == "" && (scope.Agent == "" || scope.Repo == "") {
				return usageErrorf("evidence needs --agent and --repo, or --asking")
			}
			if scope.Sessions < 1 || maxChars < 1 {
				return usageErrorf("--recent and --max-chars must be positive")
			}
			e, err := a.openEngine(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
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
