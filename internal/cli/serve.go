package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/serve/awssign"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/serve/server"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
)

func newServeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --upstream URL",
		Short: "Run a proxy that keeps every request within a token budget",
		Long: `Run a proxy in front of one provider. Give its address to a client as the base
URL: each request is stored, and the provider gets the view that fits the budget.
The client's credentials pass through and are never stored.

With --auth it serves a team: each request needs an access token, which says
whose it is, and the tools are at /mcp and the viewer at /ui/.`,
		Example: `  unelide serve --upstream https://api.anthropic.com --budget 100000
  unelide serve --upstream https://api.openai.com --shadow
  unelide serve --upstream https://api.anthropic.com --listen :7878 --auth --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	addProxyFlags(cmd)
	config.AddFlags(cmd.Flags(), config.Server|config.Money)
	return cmd
}

func (a *app) serve(ctx context.Context) (err error) {
	c := a.config
	if c.Upstream == nil {
		return withHint(usageErrorf("serve needs an upstream"), "name your provider, as in --upstream https://api.anthropic.com")
	}
	if err := a.checkExposure(); err != nil {
		return err
	}
	var l server.Listeners
	l.Certificate, err = a.certificate()
	if err != nil {
		return err
	}
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()
	say := a.serveNotes()
	if err := a.checkTokens(ctx, e.Store(), say); err != nil {
		return err
	}
	l.Clients, err = listenOn(ctx, c.Listen)
	if err != nil {
		return err
	}
	defer l.Clients.Close()
	if isListener(c.Upstream, l.Clients) {
		return withHint(usageErrorf("the upstream is this proxy's own address"), "give --upstream the provider's URL")
	}
	if c.MetricsListen != "" {
		l.Metrics, err = listenOn(ctx, c.MetricsListen)
		if err != nil {
			return withHint(err, "choose another port with --metrics-listen")
		}
		defer l.Metrics.Close()
	}

	if os.Getenv("GOGC") == "" {
		// Most of the heap is the cache, which Go's default would let double between collections.
		debug.SetGCPercent(25)
	}
	served := a.serverConfig()
	served.ToolsToken = cmp.Or(c.MCPToken, rand.Text())
	s := server.New(e, served)
	a.announce(l, say)
	if !c.Auth && c.MCPToken == "" {
		say("the tools are at /mcp, with the bearer token %s", served.ToolsToken)
	}
	// The server is told after the user, or the totals could come before this line.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		say("stopping: open requests have %s to finish; interrupt again to quit now", c.DrainDelay+c.DrainTimeout)
		stop()
	})()
	err = s.Serve(serving, l)
	say("%s", s.Stats())
	return err
}

func (a *app) serverConfig() server.Config {
	c, transport := a.config, a.proxyConfig()
	transport.Logger = a.serveLogger(c.LogLevel)
	if c.AWSSign {
		transport.Signer = (&awssign.Signer{Unsigned: true}).Over
	}
	return server.Config{
		Upstream: c.Upstream, Proxy: transport, Auth: c.Auth, Prices: c.Prices,
		MaxRequests: c.MaxRequests, MaxOwnerRequests: c.MaxOwnerRequests, MaxOwnerBytes: c.MaxOwnerBytes,
		HeaderTimeout: c.HeaderTimeout, IdleTimeout: c.IdleTimeout, DrainDelay: c.DrainDelay, DrainTimeout: c.DrainTimeout,
	}
}

func (a *app) serveLogger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if a.config.LogJSON {
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}

// sayer writes a line about starting or stopping, whatever the log's level.
type sayer func(format string, args ...any)

func (a *app) serveNotes() sayer {
	if !a.config.LogJSON {
		return a.notef
	}
	log := a.serveLogger(slog.LevelInfo)
	return func(format string, args ...any) { log.Info(strings.TrimSpace(fmt.Sprintf(format, args...))) }
}

func isLoopbackAddress(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return proxy.IsLoopback(host)
}

// checkExposure refuses any address but loopback without authentication.
func (a *app) checkExposure() error {
	c := a.config
	for _, l := range [][2]string{{"listen", c.Listen}, {"metrics-listen", c.MetricsListen}} {
		if name, address := l[0], l[1]; !c.Auth && address != "" && !isLoopbackAddress(address) {
			return withHint(
				usageErrorf("%s: %s is not a loopback address, so it needs authentication", c.Source(name).Where, address),
				"add --auth after `unelide token create --owner NAME`, or use --"+name+" 127.0.0.1:PORT")
		}
	}
	return nil
}

// checkTokens refuses to open a server to the network that nobody could use.
func (a *app) checkTokens(ctx context.Context, s store.Owners, say sayer) error {
	if !a.config.Auth {
		return nil
	}
	tokens, err := s.Tokens(ctx)
	if err != nil || slices.ContainsFunc(tokens, store.Token.Live) {
		return err
	}
	const problem = "the store has no live access token"
	if !isLoopbackAddress(a.config.Listen) {
		return withHint(errors.New(problem), createTokenHint)
	}
	say("warning: %s, so every request will be refused: %s", problem, createTokenHint)
	return nil
}

// certificate gives nil without TLS.
func (a *app) certificate() (*tls.Certificate, error) {
	switch c := a.config; {
	case c.TLSCert == "" && c.TLSKey == "":
		return nil, nil
	case c.TLSCert == "" || c.TLSKey == "":
		return nil, usageErrorf("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(a.config.TLSCert, a.config.TLSKey)
	if err != nil {
		return nil, withHint(fmt.Errorf("load %s and %s: %w", a.config.TLSCert, a.config.TLSKey, err),
			"--tls-cert takes a certificate chain and --tls-key its unencrypted key, both in PEM")
	}
	return &pair, nil
}

// isListener reports whether requests to u would come back to l, without end.
func isListener(u *url.URL, l net.Listener) bool {
	host, port, _ := net.SplitHostPort(l.Addr().String())
	everywhere := net.ParseIP(host).IsUnspecified() && proxy.IsLoopback(u.Hostname())
	return u.Port() == port && (u.Hostname() == host || strings.EqualFold(u.Hostname(), "localhost") || everywhere)
}

// announce says how to point a client at the proxy. It leaves out the upstream's
// path and query, where some gateways take a key.
func (a *app) announce(l server.Listeners, say sayer) {
	c, base := a.config, fmt.Sprint("http://", l.Clients.Addr())
	if l.Certificate != nil {
		base = fmt.Sprint("https://", l.Clients.Addr())
	}
	say("listening on %s, for %s://%s, with a budget of %s tokens", base, c.Upstream.Scheme, c.Upstream.Host, textutil.Number(c.Plan.Budget))
	if l.Metrics != nil {
		say("metrics are at http://%s/metrics", l.Metrics.Addr())
	}
	if c.Shadow {
		say("shadow: requests are stored and go out unchanged")
	}
	if c.Auth {
		say("each request needs an access token in %s; the tools are at /mcp, and the viewer at /ui/?token=TOKEN", proxy.TokenHeader)
	}
	if !isLoopbackAddress(c.Listen) {
		if l.Certificate == nil {
			say("warning: without --tls-cert, tokens and keys cross the network as plain text unless a proxy in front provides TLS")
		}
		return // we don't know the name that clients reach us by
	}
	say("point a client at it:")
	// Anthropic's clients add /v1 themselves, and OpenAI's expect it in the base URL.
	if strings.HasSuffix(strings.TrimRight(c.Upstream.Path, "/"), "/v1") {
		say("  OPENAI_BASE_URL=%s", base)
		return
	}
	say("  ANTHROPIC_BASE_URL=%s", base)
	say("  OPENAI_BASE_URL=%s/v1", base)
}
