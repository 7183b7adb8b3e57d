// Package cli is the unelide command, with one file for each subcommand.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/version"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	config  config.Config // loaded before any command runs
	started bool          // the command line was accepted
}

// Main runs the command line args, without the program's name, and returns the
// exit code: 0 for success, 1 for failure and 2 for wrong usage.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := newRootCommand(a)
	// Cobra takes nil to mean os.Args.
	root.SetArgs(append([]string{}, args...))
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		addCompletions(root)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[clientExit](err); ok {
		return int(code)
	}
	if open, _ := cmd.Flags().GetBool("fail-open"); open && a.started && cmd.Flags().NArg() > 0 {
		return a.runDirectly(cmd, err)
	}
	if !a.started {
		err = usageErrorf("%w", err)
	}
	return a.fail(cmd, err)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "unelide",
		Short: "Keep an AI agent's conversation inside a token budget and lose nothing",
		Example: `  unelide compact session.jsonl --budget 32000
  unelide search "connection refused"
  unelide read r-k3x9q2mf`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	// Cobra's own would take -v, which people read as "verbose".
	root.Flags().Bool("version", false, "print the version")
	config.AddFlags(root.PersistentFlags(), config.Common)

	for _, cmd := range []*cobra.Command{
		newSetupCommand(a),
		newStatusCommand(a),
		newStatsCommand(a),
		newServiceCommand(a),
		newCompactCommand(a),
		newSearchCommand(a),
		newReadCommand(a),
		newSessionsCommand(a),
		newShowCommand(a),
		newHandoffCommand(a),
		newExportCommand(a),
		newImportCommand(a),
		newEvidenceCommand(a),
		newDoctorCommand(a),
		newCheckCommand(a),
		newBackupCommand(a),
		newPurgeCommand(a),
		newGCCommand(a),
		newEvalCommand(a),
		newServeCommand(a),
		newTokenCommand(a),
		newRunCommand(a),
		newMCPCommand(a),
		newUICommand(a),
	} {
		a.prepare(cmd)
		root.AddCommand(cmd)
	}
	addCompletionCommand(root)
	return root
}

// prepare makes cmd and its subcommands load the settings before they run.
func (a *app) prepare(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.prepare(sub)
	}
	// Cobra's errors have no type, but all of them come before RunE.
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.started = true
		// A command that parses its own flags loads the settings after that.
		if !cmd.DisableFlagParsing {
			if err := a.loadConfig(cmd); err != nil {
				return err
			}
		}
		return run(cmd, args)
	}
}

func (a *app) loadConfig(cmd *cobra.Command) (err error) {
	a.config, err = config.Load(cmd.Flags())
	if err != nil {
		return usageError{err}
	}
	return nil
}
