package cli

import (
	"log/slog"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/serve/proxy"
)

// addProxyFlags adds the flags of a command that starts a proxy. Once the command
// runs, proxyConfig gives their values, and a.config.Upstream that of --upstream.
func addProxyFlags(cmd *cobra.Command) {
	config.AddFlags(cmd.Flags(), config.View|config.Proxy)
}

// proxyConfig gives the transport's settings, with warnings going to stderr.
func (a *app) proxyConfig() proxy.Config {
	return proxy.Config{
		Owner:          a.config.Owner,
		Settings:       a.config.Plan,
		Shadow:         a.config.Shadow,
		NoTools:        !a.config.RecallTools,
		MaxBodyBytes:   a.config.MaxBodyBytes,
		StallTimeout:   a.config.StallTimeout,
		RecallScope:    a.recallScope(),
		Evidence:       engine.EvidenceAccess(a.config.Evidence),
		SummaryModel:   a.config.SummaryModel,
		SummaryTimeout: a.config.SummaryTimeout,
		Logger:         slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
}

// clientsBase is the way upstream for a proxy that connects in a coding agent's place.
func (a *app) clientsBase() http.RoundTripper {
	base, err := proxy.ClientsBase()
	if err != nil {
		a.notef("unelide: warning: %v", err)
	}
	return base
}

func (a *app) recallScope() engine.RecallScope {
	return engine.RecallScope{Repository: a.config.RecallScope == "repository"}
}
