package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/archive"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func newExportCommand(a *app) *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:   "export SESSION",
		Short: "Print a copy of a session that import reads back",
		Long: `Print a copy of a session and its sub-agents as JSON Lines, which import reads
back with the same refs. SESSION is an id or a unique prefix of one.

Secrets are redacted unless you give --raw.`,
		Example: `  unelide export 3f2a > session.unelide.jsonl
  unelide export 3f2a --raw | unelide import --store other.db -`,
		Args: oneArg("SESSION"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withReader(cmd.Context(), func(r recall.Reader) error {
				return a.export(cmd.Context(), r, args[0], raw)
			})
		},
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "keep the exact bytes, secrets included")
	return cmd
}

func (a *app) export(ctx context.Context, r recall.Reader, id string, raw bool) error {
	family, err := r.Family(ctx, id)
	if err != nil {
		return hintMissing(ctx, r, err, sessionsHint)
	}
	expired := func(s store.SessionInfo) bool { return !s.Expires.IsZero() && !s.Expires.After(time.Now()) }
	if expired(family[0]) {
		return fmt.Errorf("%w session %s: it is past its retention", transcript.ErrExpired, family[0].ID)
	}
	for _, s := range family {
		if expired(s) {
			a.notef("warning: left out sub-agent %s, which has expired", cell(s.ID))
		}
	}
	return archive.Export(ctx, a.stdout, r.Store, slices.DeleteFunc(family, expired), raw)
}
