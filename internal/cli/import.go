package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/archive"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/textutil"
)

func newImportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import PATH...",
		Short: "Store transcripts or exports, so that search and read find them",
		Long: `Store transcripts or exports, so that search and read find them.

Each file is recognised by its content, and - reads stdin. What the store
already has is skipped. A file that fails does not stop the others.`,
		Example: `  unelide import ~/.claude/projects/*/*.jsonl
  gunzip < session.jsonl.gz | unelide import -`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("import takes one or more files, or - for stdin")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error { return a.importAll(cmd, paths) },
	}
}

func (a *app) importAll(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	failed := 0
	for _, path := range paths {
		err := a.importFile(ctx, e, path)
		if err == nil {
			continue
		}
		if len(paths) == 1 || ctx.Err() != nil {
			return err
		}
		a.fail(cmd, err)
		failed++
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files failed", failed, len(paths))
	}
	return nil
}

func (a *app) importFile(ctx context.Context, e *engine.Engine, path string) error {
	name, file, err := a.openInput(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	r := bufio.NewReader(file)
	if archive.Is(r) {
		return a.importExport(ctx, e, name, r)
	}
	t, err := source.Read(name, r)
	if err != nil {
		return err
	}
	reportProblems(a, name, t)
	added, err := e.Ingest(ctx, localOwner, t)
	if err != nil {
		return fmt.Errorf("store %s: %w", name, err)
	}
	entries := 0
	for _, t := range withSubagents(t) {
		entries += len(t.Entries)
	}
	return a.printImported(name, archive.Imported{Session: t.Session.ID, Entries: entries, Added: added})
}

func (a *app) importExport(ctx context.Context, e *engine.Engine, name string, r io.Reader) error {
	sessions, err := archive.Import(ctx, e.Store(), localOwner, name, r)
	for _, s := range sessions {
		if err := a.printImported(name, s); err != nil {
			return err
		}
	}
	if err != nil && len(sessions) > 0 {
		return withHint(err, "what was added is kept; importing a whole copy adds the rest")
	}
	return err
}

func (a *app) printImported(name string, s archive.Imported) error {
	line := fmt.Sprintf("%s: session %s: added %s of %s entries",
		cell(name), cell(s.Session), textutil.Number(s.Added), textutil.Number(s.Entries))
	if s.Records > 0 {
		line += ", " + textutil.Count(s.Records, "record")
	}
	if s.Requests > 0 {
		line += ", " + textutil.Count(s.Requests, "request")
	}
	if s.Added < s.Entries {
		line += fmt.Sprintf("; skipped %s already stored", textutil.Number(s.Entries-s.Added))
	}
	return a.printText(line + "\n")
}
