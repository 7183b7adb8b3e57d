package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

func newPurgeCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "purge SESSION|REF",
		Short: "Erase a session or one event for good, with all that was derived from it",
		Example: `  unelide purge r-k3x9q2mf
  unelide purge r-k3x9q2mf --dry-run
  unelide purge --owner platform --yes 3f2a41c2-7b1e-4c55-9a3d-52f0e8b7a914`,
		Args: oneArg("session or ref"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			e, err := a.openExisting(ctx)
			if err != nil {
				return err
			}
			defer e.Close()
			target, err := a.findPurgeable(ctx, e, args[0])
			if err != nil {
				return err
			}
			would, err := target.preview()
			if err != nil {
				return err
			}
			if dryRun {
				a.warnOfRemains(would)
				_, err = fmt.Fprintln(a.stdout, strings.Join(describePreview(target.what, would, len(would.Singles)), "\n"))
				return err
			}
			for _, line := range describePreview(target.what, would, listedEvents) {
				a.notef("%s", line)
			}
			if !yes && isTerminal(a.stdin) && !a.agrees(ctx, "Erase "+target.what+" for good?") {
				return errors.New("nothing was erased")
			}
			erased, err := target.purge()
			if err != nil {
				return err
			}
			a.warnOfRemains(erased)
			_, err = fmt.Fprintf(a.stdout, "purged %s: %s\n", target.what, describeErased(erased))
			return err
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would be erased, and erase nothing")
	return cmd
}

// listedEvents keeps the question on the same screen as the list.
const listedEvents = 20

// purgeable is a session or an event.
type purgeable struct {
	what           string
	preview, purge func() (store.Erased, error)
}

// describePreview gives lines that name all the sessions, and at most so many single events.
func describePreview(what string, would store.Erased, most int) []string {
	lines := []string{fmt.Sprintf("purging %s erases %s and %s", what, textutil.Count(would.Events, "event"), textutil.Count(would.Records, "record"))}
	for _, session := range would.Sessions {
		lines = append(lines, "  all of session "+cell(session.ID))
	}
	for i, ev := range would.Singles {
		if i == most {
			return append(lines, fmt.Sprintf("  and %d more, which --dry-run lists", len(would.Singles)-most))
		}
		lines = append(lines, fmt.Sprintf("  %s %s in session %s", ev.Ref, ev.Kind, cell(ev.Session)))
	}
	return lines
}

func (a *app) warnOfRemains(e store.Erased) {
	for _, session := range e.Remains {
		a.notef("warning: some of the same text remains in session %s", cell(session))
	}
}

// findPurgeable takes only whole ids, since a slip cannot be undone. What is
// already erased can be purged again, which clears the files again.
func (a *app) findPurgeable(ctx context.Context, e *engine.Engine, name string) (purgeable, error) {
	db, owner := e.Store(), a.config.Owner
	family, err := db.Family(ctx, owner, name)
	if err != nil {
		return purgeable{}, err
	}
	if len(family) > 0 {
		what := "session " + cell(name)
		if len(family) > 1 {
			what += " and " + textutil.Count(len(family)-1, "sub-agent")
		}
		return purgeable{
			what:    what,
			preview: func() (store.Erased, error) { return db.PreviewSession(ctx, owner, name) },
			purge:   func() (store.Erased, error) { return db.PurgeSession(ctx, owner, name) },
		}, nil
	}
	ref, ok := transcript.ParseRef(name)
	if !ok {
		return purgeable{}, withHint(fmt.Errorf("%w session %.80q", transcript.ErrNotFound, name), "purge takes a whole id: "+sessionsHint)
	}
	found, err := db.Event(ctx, store.Scope{Owner: owner, All: true}, ref)
	what := string(ref)
	switch {
	case err == nil:
		what += fmt.Sprintf(" (%s in session %s)", found.Kind, cell(found.Session))
	case errors.Is(err, transcript.ErrNotFound):
		return purgeable{}, withHint(err, "`unelide search` finds refs, and --owner says whose")
	case !errors.Is(err, transcript.ErrPurged) && !errors.Is(err, transcript.ErrExpired):
		return purgeable{}, err
	}
	return purgeable{
		what:    what,
		preview: func() (store.Erased, error) { return db.PreviewEvent(ctx, owner, ref) },
		purge:   func() (store.Erased, error) { return db.PurgeEvent(ctx, owner, ref) },
	}, nil
}

func describeErased(e store.Erased) string {
	return fmt.Sprintf("%s and %s erased, %s of text freed",
		textutil.Count(e.Events, "event"), textutil.Count(e.Records, "record"), textutil.Count(int(e.Bytes), "byte"))
}
