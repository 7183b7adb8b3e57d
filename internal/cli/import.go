package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/source/importer"
)

const watchInterval = time.Second

func newImportCommand(a *app) *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Store your agents' history, so that search and read find it",
		Long: `Store your agents' history, so that search and read find it.

With no path, it finds the history of every client that it knows. A path is a
transcript, an export, a folder of them, or - for stdin. Only what is new is
read, so it is safe to interrupt and quick to run again.`,
		Example: `  unelide import
  unelide import --watch
  unelide import trajectories/
  gunzip < session.jsonl.gz | unelide import -`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.importAll(cmd, paths, watch) },
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "keep following the files until interrupted")
	return cmd
}

func (a *app) importAll(cmd *cobra.Command, args []string, watch bool) error {
	var streams, paths []string
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			streams = append(streams, arg)
		} else {
			paths = append(paths, arg)
		}
	}
	if watch && len(streams) > 0 {
		return usageErrorf("--watch follows files and folders, and %s is a stream", streams[0])
	}
	ctx := cmd.Context()
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	out := newImportReport(a, cmd, len(args))
	im := &importer.Importer{Engine: e, Owner: a.config.Owner, Report: out.unit, Progress: out.progress}
	for _, path := range streams {
		if err := a.importStream(ctx, im, path); err != nil {
			return out.end(err)
		}
	}
	if len(paths) > 0 || len(args) == 0 {
		err = im.Run(ctx, paths)
	}
	if !watch || err != nil {
		return out.end(err)
	}
	return a.watch(ctx, im, paths, out)
}

func (a *app) importStream(ctx context.Context, im *importer.Importer, path string) error {
	name, r, err := a.openInput(ctx, path)
	if err != nil {
		im.Report(importer.Report{Path: path, Named: true, Err: err})
		return nil
	}
	defer r.Close()
	return im.Stream(ctx, name, r)
}

// watch polls, which works on every file system. It ends well when interrupted.
func (a *app) watch(ctx context.Context, im *importer.Importer, paths []string, out *importReport) error {
	if err := out.summarise(); err != nil {
		return err
	}
	a.notef("watching for changes; interrupt to stop")
	out.watching = true
	for pause := watchInterval; out.err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		start := time.Now()
		if err := im.Run(ctx, paths); err != nil && ctx.Err() == nil {
			return err
		}
		// A long history must not keep a core busy.
		pause = min(max(watchInterval, 4*time.Since(start)), 30*watchInterval)
	}
	return out.err
}
