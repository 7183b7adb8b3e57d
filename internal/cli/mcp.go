package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/serve/mcpserver"
	"github.com/unelide/unelide/internal/store"
)

func newMCPCommand(a *app) *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the recall tools over MCP on standard input and output",
		Long: `Serve the recall and notes tools to an MCP client, which starts this command.
The tools see one conversation and its sub-agents: the one that --session names,
or else the client's own, which Claude Code, Codex and Qwen Code pass on.`,
		Example: `  claude mcp add unelide -- unelide mcp
  unelide mcp --session 3f2a --recall-scope repository`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := a.openEngine(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			if isTerminal(a.stdin) {
				a.notef("note: waiting for an MCP client on standard input; Ctrl-D ends it")
			}
			// Notes can be kept and read in any mode, but only one acts on new_context.
			access := engine.EvidenceAccess(a.config.Evidence)
			tools := slices.DeleteFunc(engine.Tools(true, access), func(t recall.Tool) bool {
				return t.Name == notes.ResetTool && a.config.Plan.Mode != plan.Notes
			})
			return mcpserver.New(tools, func(ctx context.Context) (recall.Reader, error) {
				r, err := callScope(ctx, e.Reader(store.Scope{Owner: a.config.Owner, All: true}), session)
				return e.WithEvidence(e.WithRelated(e.WithNotes(r), a.recallScope()), access), err
			}).ServeStdio(cmd.Context(), a.stdin, a.stdout)
		},
	}
	config.AddFlags(cmd.Flags(), config.Mode)
	cmd.Flags().Var(nonEmpty{&session}, "session", "recall the session with this `ID` or unique prefix (default: the client's own)")
	return cmd
}

// callScope narrows all to the conversation that one tool call may see.
func callScope(ctx context.Context, all recall.Reader, named string) (recall.Reader, error) {
	if named != "" {
		family, err := all.Family(ctx, named)
		if err != nil {
			return recall.Reader{}, err
		}
		return all.Conversation(ctx, family[0].ID)
	}
	// The call comes first, since a variable may be that of a client further out.
	if id := mcpserver.CallSession(ctx); id != "" {
		return all.Conversation(ctx, id)
	}
	const remedy = ": start the client with `unelide run`, or give `unelide mcp` a --session"
	session := ""
	for _, c := range clients.All {
		id := os.Getenv(c.SessionVariable)
		if id != "" && session != "" && id != session {
			return recall.Reader{}, errors.New("no history is available, because the environment names the conversations of two clients" + remedy)
		}
		session = cmp.Or(session, id)
	}
	if session == "" {
		return recall.Reader{}, errors.New("no history is available, because the client did not say which conversation this is" + remedy)
	}
	return all.Conversation(ctx, session)
}
