package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/source/importer"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/archive"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

func newExportCommand(a *app) *cobra.Command {
	var raw, all bool
	cmd := &cobra.Command{
		Use:   "export SESSION | --all",
		Short: "Print a copy of a session, or of the store, that import reads back",
		Long: `Print a copy of a session and its sub-agents as JSON Lines, which import reads
back with the same refs. SESSION is an id or a unique prefix of one.

Secrets are redacted unless you give --raw.

--all copies all your sessions. With --raw and no --owner it copies the whole
store: every owner's sessions, token hashes and tombstones, and the store's key.`,
		Example: `  unelide export 3f2a > session.unelide.jsonl
  unelide export 3f2a --raw | unelide import --store other.db -
  unelide export --all --raw | unelide import --store postgres://db.example/unelide -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !all {
				return oneArg("SESSION")(cmd, args)
			}
			if len(args) > 0 {
				return errors.New("export takes a SESSION or --all, not both")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if all {
				return a.withExisting(ctx, func(s store.Store) error { return a.exportAll(ctx, s, raw) })
			}
			return a.withReader(ctx, func(r recall.Reader) error { return a.export(ctx, r, args[0], raw) })
		},
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "keep the exact bytes, secrets included")
	cmd.Flags().BoolVar(&all, "all", false, "copy all your sessions, or with --raw the whole store")
	return cmd
}

func (a *app) exportAll(ctx context.Context, s store.Store, raw bool) error {
	if raw && a.config.Owner == "" {
		return archive.ExportStore(ctx, a.stdout, s)
	}
	a.notef("note: this copies one owner's sessions; to move the store, use --all --raw with no owner")
	return s.Snapshot(ctx, func(s store.Store) error {
		sessions, err := s.Sessions(ctx, a.config.Owner)
		if err != nil {
			return err
		}
		slices.Reverse(sessions)
		return archive.Export(ctx, a.stdout, s, a.withoutExpired(sessions, "session"), raw)
	})
}

func (a *app) export(ctx context.Context, r recall.Reader, id string, raw bool) error {
	family, err := r.Family(ctx, id)
	if err != nil {
		return hintMissing(ctx, r, err, sessionsHint)
	}
	if family[0].Expired(time.Now()) {
		return fmt.Errorf("%w session %s: it is past its retention", transcript.ErrExpired, family[0].ID)
	}
	return archive.Export(ctx, a.stdout, r.Store, a.withoutExpired(family, "sub-agent"), raw)
}

func (a *app) withoutExpired(sessions []store.SessionInfo, noun string) []store.SessionInfo {
	return slices.DeleteFunc(sessions, func(s store.SessionInfo) bool {
		expired := s.Expired(time.Now())
		if expired {
			a.notef("warning: left out %s %s, which has expired", noun, cell(s.ID))
		}
		return expired
	})
}

// moved says what an import took from an export beside its sessions' entries.
func (o *importReport) moved(r importer.Report) {
	for _, s := range r.Sessions {
		if s.ErasedThere {
			o.app.notef("warning: session %s was erased in the export's store, and is still in this one; `unelide purge` erases it", cell(s.Session))
		}
	}
	m := r.Moved
	if m == nil {
		return
	}
	o.printf("%s: a whole store: took %s, %s and %s", cell(r.Path),
		textutil.Count(m.Owners, "owner"), textutil.Count(m.Tokens, "access token"), textutil.Count(m.Tombstones, "tombstone"))
	if m.Merged {
		o.app.notef("warning: this store was not empty, so it keeps its own key. The tombstones of both hold from now on, but erase nothing that was already here")
	}
	if m.TokensLeft > 0 {
		o.app.notef("warning: left out %s, which only an empty store takes; `unelide token create` makes new ones", textutil.Count(m.TokensLeft, "live access token"))
	}
}
