package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/serve/setup"
	"github.com/unelide/unelide/internal/text/textutil"
)

type setupFlags struct{ yes, dryRun, undo, service bool }

func newSetupCommand(a *app) *cobra.Command {
	var f setupFlags
	cmd := &cobra.Command{
		Use:   "setup [CLIENT...]",
		Short: "Make your coding agents go through Unelide from now on",
		Long: `Make your coding agents go through Unelide from now on, and import their history.

With no CLIENT it takes every agent that it finds on PATH. Each gets a small script
of the same name, which starts it under "unelide run", or by itself if Unelide is
missing or broken. It shows what it will change, and asks first.`,
		Example: `  unelide setup
  unelide setup claude codex --service
  unelide setup --undo`,
		RunE: func(cmd *cobra.Command, names []string) error { return a.setup(cmd, names, f) },
	}
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "don't ask")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would change")
	cmd.Flags().BoolVar(&f.undo, "undo", false, "turn it all off, and restore your files; the store stays")
	cmd.Flags().BoolVar(&f.service, "service", false, "also serve IDE extensions and desktop apps, with a background service")
	return cmd
}

func loadSetup() (*setup.Setup, error) {
	folder, err := engine.DataFolder()
	if err != nil {
		return nil, err
	}
	return setup.Load(folder)
}

func (a *app) setup(cmd *cobra.Command, names []string, f setupFlags) error {
	if f.undo && (len(names) > 0 || f.service) {
		return usageErrorf("--undo turns everything off, so it takes no CLIENT and no --service")
	}
	if runtime.GOOS == "windows" {
		return withHint(errors.New("setup works on Linux and macOS"), "start an agent with `unelide run -- CLIENT`")
	}
	s, err := loadSetup()
	if err != nil {
		return err
	}
	changes := s.PlanUndo()
	if !f.undo {
		changes, err = a.planSetup(s, names, f.service)
	}
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		fmt.Fprintln(a.stdout, "Nothing needs changing.")
	}
	for _, change := range changes {
		fmt.Fprintln(a.stdout, "will", textutil.Printable(change.What))
	}
	if !f.undo {
		fmt.Fprintln(a.stdout, "will import what is new in your agents' history")
	}
	switch {
	case f.dryRun || f.undo && len(changes) == 0:
		return nil
	case len(changes) > 0 && !f.yes && !a.agrees(cmd.Context(), "Go ahead?"):
		return withHint(errors.New("nothing was changed"), "answer y, or add --yes")
	}
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return withHint(err, "mend that and run it again; `unelide setup --undo` takes back what was done")
		}
	}
	if f.undo {
		fmt.Fprintln(a.stdout, "Unelide is off. Open a new terminal, or run `hash -r` in this one.")
		return nil
	}
	if err := a.importAll(cmd, nil, false); err != nil {
		a.notef("warning: some history was not imported, and `unelide import` tries again: %v", err)
	}
	_, err = fmt.Fprintf(a.stdout, "Unelide is on in new terminals. For this one, run:\n  %s\n", textutil.Printable(s.PathLine()))
	return err
}

func (a *app) planSetup(s *setup.Setup, names []string, withService bool) (_ []setup.Change, err error) {
	s.Program, err = lastingProgram()
	if err == nil && a.config.Source("store").Layer > config.File {
		s.Store = a.config.Store
		if !strings.Contains(s.Store, "://") {
			s.Store, err = filepath.Abs(s.Store)
		}
	}
	if err != nil {
		return nil, err
	}
	var chosen []clients.Client
	for _, name := range names {
		c, known := clients.ByCommand(name)
		if !known {
			return nil, withHint(usageErrorf("unknown client %.40q", name), "use "+strings.Join(clientNames, ", "))
		}
		// An extension brings its own copy of the program.
		if s.Installed(c) == "" && !withService {
			return nil, withHint(fmt.Errorf("%s is not on PATH", name), "install it first")
		}
		chosen = append(chosen, c)
	}
	for _, c := range clients.All {
		if len(names) == 0 && s.Installed(c) != "" {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return nil, withHint(errors.New("no coding agent is on PATH"), "setup knows "+strings.Join(clientNames, ", "))
	}
	return s.Plan(chosen, withService)
}

// lastingProgram prefers the name on PATH. A package manager keeps that link, and moves the file behind it with each upgrade.
func lastingProgram() (string, error) {
	program, err := os.Executable()
	if link, missing := exec.LookPath("unelide"); err == nil && missing == nil {
		ours, _ := os.Stat(program) // a missing file is the same as no other
		if found, _ := os.Stat(link); os.SameFile(ours, found) {
			return link, nil
		}
	}
	return program, err
}
