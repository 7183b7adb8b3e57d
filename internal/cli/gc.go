package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
)

func newGCCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Erase the sessions that are past their retention",
		Example: `  unelide gc --retention 30d --dry-run
  unelide gc --retention 30d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := a.openExisting(cmd.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			rule := store.Retention{Owner: a.config.Owner, Now: time.Now(), Idle: a.config.Retention, DryRun: dryRun}
			if rule.Idle == 0 {
				a.notef("no --retention is set, so only sessions with an expiry of their own can be due")
			}
			erased, err := e.Store().Collect(cmd.Context(), rule)
			for _, s := range erased.Sessions {
				line := cell(s.ID)
				if s.Owner != "" {
					line += " (owner " + cell(s.Owner) + ")"
				}
				fmt.Fprintln(a.stdout, line)
			}
			switch sessions := textutil.Count(len(erased.Sessions), "session"); {
			case err != nil:
			case dryRun:
				a.notef("%s would expire; nothing was erased", sessions)
			default:
				a.notef("%s expired: %s", sessions, describeErased(erased))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the sessions that are due, and erase nothing")
	config.AddFlags(cmd.Flags(), config.Retain)
	return cmd
}
