package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/archive"
)

func newBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy the store to a new file, while it is in use",
		Long: `Copy the whole store, as it is at one moment, to a new SQLite store at DEST.
It is safe while the store is in use, and never replaces a file.

The copy holds every owner's exact bytes, and only you can read it.`,
		Example: `  unelide backup monday.db
  unelide check --store monday.db`,
		Args: oneArg("DEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dest := args[0]
			if dest == "" || dest == "-" || strings.Contains(dest, "://") {
				return withHint(usageErrorf("DEST must be the path of a new file"), "`unelide export --all --raw` prints a whole store for `unelide import`")
			}
			return a.withExisting(cmd.Context(), func(s store.Store) error {
				switch err := archive.Backup(cmd.Context(), s, dest); {
				case errors.Is(err, fs.ErrExist):
					return withHint(err, "a backup never replaces a file; choose a new name")
				case err != nil:
					return err
				}
				return a.printText(fmt.Sprintf("copied the store to %s\n", cell(dest)))
			})
		},
	}
}
