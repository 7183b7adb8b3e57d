package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/serve/launch"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/serve/setup"
)

func newServiceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service [PATH]",
		Short: "Run the background proxy that `setup --service` installs",
		Long: `Run the background proxy that "setup --service" installs. It serves the upstream
of every agent that was pointed at it. PATH is the folder that holds setup.json.`,
		Example: "  unelide service",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := loadSetup()
			if len(args) > 0 {
				s, err = setup.Load(args[0])
			}
			if err != nil {
				return err
			}
			return a.runService(cmd, s)
		},
	}
	addProxyFlags(cmd)
	return cmd
}

func (a *app) runService(cmd *cobra.Command, s *setup.Setup) error {
	service := s.State.Service
	if service == nil {
		return withHint(errors.New("no service is set up"), "run `unelide setup --service`")
	}
	if err := launch.Network(service.Env).Adopt(); err != nil {
		return err
	}
	// Those may say where the settings file is.
	if err := a.loadConfig(cmd); err != nil {
		return err
	}
	ctx := cmd.Context()
	a.config.Store = cmp.Or(service.Store, a.config.Store)
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	c := a.proxyConfig()
	server, err := launch.Listen(launch.Config{Transport: proxy.NewTransport(e, a.clientsBase(), c), Log: c.Logger, Address: service.Address, ID: service.ID})
	if err != nil {
		return err
	}
	defer server.Close()
	for _, upstream := range s.Upstreams() {
		if _, err := server.Route(upstream, clients.Versioned); err != nil {
			return err
		}
	}
	a.notef("listening on %s", service.Address)
	<-ctx.Done()
	return nil
}
