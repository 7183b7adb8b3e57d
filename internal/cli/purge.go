package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

func newPurgeCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "purge SESSION|REF",
		Short: "Erase a session or one event for good, with all that was derived from it",
		Example: `  unelide purge r-k3x9q2mf
  unelide purge --owner platform --yes 3f2a41c2-7b1e-4c55-9a3d-52f0e8b7a914`,
		Args: oneArg("session or ref"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			e, err := a.openExisting(ctx)
			if err != nil {
				return err
			}
			defer e.Close()
			what, purge, err := a.findPurgeable(ctx, e, args[0])
			if err != nil {
				return err
			}
			if !yes && isTerminal(a.stdin) && !a.agrees(ctx, "Erase "+what+" for good?") {
				return errors.New("nothing was erased")
			}
			erased, err := purge()
			if err != nil {
				return err
			}
			for _, session := range erased.Remains {
				a.notef("warning: some of the same text remains in session %s", cell(session))
			}
			_, err = fmt.Fprintf(a.stdout, "purged %s: %s\n", what, describeErased(erased))
			return err
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask")
	return cmd
}

// findPurgeable takes only whole ids, since a slip cannot be undone. What is
// already erased can be purged again, which clears the files again.
func (a *app) findPurgeable(ctx context.Context, e *engine.Engine, name string) (what string, purge func() (store.Erased, error), err error) {
	db, owner := e.Store(), a.config.Owner
	family, err := db.Family(ctx, owner, name)
	if err != nil {
		return "", nil, err
	}
	if len(family) > 0 {
		what = "session " + cell(name)
		if len(family) > 1 {
			what += " and " + textutil.Count(len(family)-1, "sub-agent")
		}
		return what, func() (store.Erased, error) { return db.PurgeSession(ctx, owner, name) }, nil
	}
	ref, ok := transcript.ParseRef(name)
	if !ok {
		return "", nil, withHint(fmt.Errorf("%w session %.80q", transcript.ErrNotFound, name), "purge takes a whole id: "+sessionsHint)
	}
	found, err := db.Event(ctx, store.Scope{Owner: owner, All: true}, ref)
	what = string(ref)
	switch {
	case err == nil:
		what += fmt.Sprintf(" (%s in session %s)", found.Kind, cell(found.Session))
	case errors.Is(err, transcript.ErrNotFound):
		return "", nil, withHint(err, "`unelide search` finds refs, and --owner says whose")
	case !errors.Is(err, transcript.ErrPurged) && !errors.Is(err, transcript.ErrExpired):
		return "", nil, err
	}
	return what, func() (store.Erased, error) { return db.PurgeEvent(ctx, owner, ref) }, nil
}

func describeErased(e store.Erased) string {
	return fmt.Sprintf("%s and %s erased, %s of text freed",
		textutil.Count(e.Events, "event"), textutil.Count(e.Records, "record"), textutil.Count(int(e.Bytes), "byte"))
}
