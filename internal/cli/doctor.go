package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/report/doctor"
	"github.com/unelide/unelide/internal/version"
)

func newDoctorCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [SESSION|FILE]",
		Short: "Show what fills the context, and whether the set-up is sound",
		Long: `Show where a conversation's tokens go, its largest results, its folds and what
broke the cache, then check the store, the clients and the settings. Each finding
says what to do. The default is the latest session in this repository. A FILE, or
- for standard input, is reported as its client holds it, and is not stored.

The report holds sizes and refs, not content, so it can go in a bug report.`,
		Example: `  unelide doctor
  unelide doctor 3f2a
  unelide doctor session.jsonl --json | jq .toolResultRetention`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return nil
			case args[0] == "":
				return errors.New("the SESSION or FILE is empty")
			}
			return oneArg("SESSION or FILE")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.doctor(cmd.Context(), append(args, "")[0], asJSON)
		},
	}
	config.AddFlags(cmd.Flags(), config.View|config.Proxy|config.Server)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) doctor(ctx context.Context, target string, asJSON bool) error {
	o := doctor.Options{Target: target, Owner: a.config.Owner, Config: a.config, Version: version.String(), Now: time.Now()}
	o.Folder, _ = os.Getwd() // without one there is no default session, and the rest still works
	if s, err := loadSetup(); err == nil && s.State.Service != nil {
		o.Service = s.State.Service.Address
	}
	if target == "-" {
		_, input, err := a.openInput(ctx, target)
		if err != nil {
			return err
		}
		defer input.Close()
		o.Stdin = input
	}
	report, missing := doctor.Examine(ctx, o)
	err := ctx.Err()
	switch {
	case err != nil:
	case asJSON:
		err = a.printJSON(report)
	default:
		colour := isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		_, err = io.WriteString(a.stdout, report.Text(o.Now, colour))
	}
	if err == nil && missing != nil {
		return withHint(missing, "there is no file of that name either; "+sessionsHint)
	}
	return err
}
