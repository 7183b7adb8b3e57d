package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/serve/proxy"
)

var webProxyVariables = []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"}

// Network holds the variables that say how to reach a provider: the web proxy and the authorities to trust.
type Network map[string]string

// NetworkOf gives the environment's, with those in the clients' user settings laid over them.
// The proxy connects in a client's place, so it needs the same. A project's settings have no say.
func NetworkOf(home string, chosen ...clients.Client) Network {
	names := slices.Concat(webProxyVariables, clients.NoProxyVariables, proxy.CAVariables, []string{"SSL_CERT_FILE", "SSL_CERT_DIR"})
	n := Network{}
	for _, name := range names {
		n[name] = os.Getenv(name)
	}
	for _, c := range chosen {
		settings, _ := os.ReadFile(filepath.Join(c.Home.Path(os.Getenv, home), c.Settings)) // its preset reports a fault
		for _, name := range names {
			n[name] = cmp.Or(c.Variable(settings, name), n[name])
		}
	}
	for name, value := range n {
		if value == "" {
			delete(n, name)
		}
	}
	return n
}

// Adopt puts the variables in this process's environment. Go reads them once, so it must come before any request.
func (n Network) Adopt() error {
	for name, value := range n {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// ProxiesLoopback reports whether a client would ask the web proxy for our address, which it cannot reach.
func (n Network) ProxiesLoopback() bool {
	hosts := cmp.Or(n["no_proxy"], n["NO_PROXY"])
	return clients.WithLoopback(hosts) != hosts && slices.ContainsFunc(webProxyVariables, func(name string) bool { return n[name] != "" })
}

// bypassWebProxy keeps a client from doing that. Our own requests upstream still go through the web proxy.
func bypassWebProxy() []string {
	hosts := clients.WithLoopback(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")))
	return []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
}
