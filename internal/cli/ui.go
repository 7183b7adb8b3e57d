package cli

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/serve/web"
)

func newUICommand(a *app) *cobra.Command {
	// Not the setting "listen": that is the proxy's address, and both run at once.
	var address string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "See in a browser what the model saw, beside what really happened",
		Long: `Serve the viewer and print its URL, which holds a token that is new at each
start. It only reads. A session that never went through the proxy is shown as a
simulation, under the settings of the view.`,
		Example: `  unelide ui
  unelide ui --listen 127.0.0.1:0 --budget 44000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.ui(cmd.Context(), address) },
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:7879", "listen on this loopback `ADDR`; port 0 picks a free one")
	config.AddFlags(cmd.Flags(), config.View|config.Money)
	return cmd
}

func (a *app) ui(ctx context.Context, address string) error {
	if !isLoopbackAddress(address) {
		return withHint(usageErrorf("--listen: %s is not a loopback address with a port", address), "use --listen 127.0.0.1:PORT")
	}
	listener, err := listenOn(ctx, address)
	if err != nil {
		return err
	}
	defer listener.Close()
	e, err := a.openEngine(ctx)
	if err != nil {
		return err
	}
	defer e.Close()

	token := rand.Text()
	authenticate := func(_ context.Context, given string) (string, bool) {
		return a.config.Owner, subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
	}
	viewer := web.Handler(e, web.Config{Settings: a.config.Plan, Prices: a.config.Prices, Authenticate: authenticate})
	server := &http.Server{Handler: proxy.LocalOnly(viewer), ReadHeaderTimeout: a.config.HeaderTimeout}
	context.AfterFunc(ctx, func() { server.Close() })
	fmt.Fprintf(a.stdout, "http://%s/?token=%s\n", listener.Addr(), token)
	a.notef("open that URL in a browser; interrupt to stop")
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func listenOn(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, withHint(err, "choose another port with --listen, or a free one with --listen 127.0.0.1:0")
	}
	return listener, nil
}
