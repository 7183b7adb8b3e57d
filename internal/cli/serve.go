package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/proxy"
	"github.com/unelide/unelide/internal/textutil"
)

const (
	// Service managers commonly kill a process 30 seconds after asking it to stop.
	drainTimeout  = 25 * time.Second
	headerTimeout = 30 * time.Second
)

func newServeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --upstream URL",
		Short: "Run a proxy that keeps every request within a token budget",
		Long: `Run a proxy in front of one provider. Give its address to a client as the base
URL: each request is stored, and the provider gets the view that fits the budget.
The client's credentials pass through and are never stored.`,
		Example: `  unelide serve --upstream https://api.anthropic.com --budget 100000
  unelide serve --upstream https://api.openai.com --shadow`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	addProxyFlags(cmd)
	config.AddFlags(cmd.Flags(), config.Server)
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	upstream := a.config.Upstream
	if upstream == nil {
		return withHint(usageErrorf("serve needs an upstream"), "name your provider, as in --upstream https://api.anthropic.com")
	}
	listener, err := a.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	if isListener(upstream, listener) {
		return withHint(usageErrorf("the upstream is this proxy's own address"), "give --upstream the provider's URL")
	}
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()

	c := a.proxyConfig()
	transport := proxy.NewTransport(e, nil, c)
	server := &http.Server{
		Handler:           proxy.LocalOnly(proxy.Handler(upstream, transport, c.Logger)),
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          slog.NewLogLogger(c.Logger.Handler(), slog.LevelWarn),
	}
	a.announce(listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
		a.notef("stopping: open requests have %s to finish; interrupt again to quit now", drainTimeout)
	}
	if !drain(server, drainTimeout) {
		c.Logger.Warn("cut off the requests that were still open")
	}
	transport.Close()
	a.notef("%s", transport.Stats())
	return err
}

// listen refuses any address but loopback, since the proxy has no authentication.
func (a *app) listen(ctx context.Context) (net.Listener, error) {
	if host, _, _ := net.SplitHostPort(a.config.Listen); !proxy.IsLoopback(host) {
		return nil, withHint(
			usageErrorf("%s: %s is not a loopback address, and the proxy has no authentication", a.config.Source("listen").Where, a.config.Listen),
			"use --listen 127.0.0.1:PORT")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.config.Listen)
	if err != nil {
		return nil, withHint(err, "choose another port with --listen, or a free one with --listen 127.0.0.1:0")
	}
	return listener, nil
}

// isListener reports whether requests to u would come back to l, without end.
func isListener(u *url.URL, l net.Listener) bool {
	host, port, _ := net.SplitHostPort(l.Addr().String())
	return u.Port() == port && (u.Hostname() == host || strings.EqualFold(u.Hostname(), "localhost"))
}

// announce says how to point a client at the proxy. It leaves out the upstream's
// path and query, where some gateways take a key.
func (a *app) announce(addr net.Addr) {
	base, upstream := fmt.Sprint("http://", addr), a.config.Upstream
	a.notef("listening on %s, for %s://%s, with a budget of %s tokens", base, upstream.Scheme, upstream.Host, textutil.Number(a.config.Plan.Budget))
	if a.config.Shadow {
		a.notef("shadow: requests are stored and go out unchanged")
	}
	a.notef("point a client at it:")
	// Anthropic's clients add /v1 themselves, and OpenAI's expect it in the base URL.
	if strings.HasSuffix(strings.TrimRight(upstream.Path, "/"), "/v1") {
		a.notef("  OPENAI_BASE_URL=%s", base)
		return
	}
	a.notef("  ANTHROPIC_BASE_URL=%s", base)
	a.notef("  OPENAI_BASE_URL=%s/v1", base)
}

// drain stops server, and reports whether its requests finished within limit.
func drain(server *http.Server, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	defer server.Close()
	return server.Shutdown(ctx) == nil
}
