package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// libpq acts on the options in this file itself. pgx takes them for settings of
// the server, which then refuses the connection.
var (
	// These only tune what we don't do, so they can be left out.
	idleOptions = []string{"gsslib", "gssdelegation", "sslcompression", "tcp_user_timeout", "sslkeylogfile"}

	// These ask for a protection or an address that we cannot give. Each lists the values that ask for none.
	unmetOptions = map[string][]string{
		"gssencmode": {"disable", "prefer"}, "requiressl": {"0"}, "requirepeer": nil, "sslcrl": nil, "sslcrldir": nil,
	}

	tlsVersions = map[string]uint16{"": 0, "TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}
)

// applyLibpqOptions acts on those of libpq's options that pgx does not know.
func applyLibpqOptions(c *pgconn.Config) error {
	o := options(c.RuntimeParams)
	for _, name := range idleOptions {
		o.take(name)
	}
	for name, harmless := range unmetOptions {
		if value := o.take(name); value != "" && !slices.Contains(harmless, value) {
			return fmt.Errorf("the store's URL sets %s in a way that Unelide cannot honour; remove it, or use sslmode", name)
		}
	}
	c.RuntimeParams["application_name"] = cmp.Or(o.take("application_name"), o["fallback_application_name"], "unelide")
	o.take("fallback_application_name")
	if address := o.take("hostaddr"); address != "" {
		if net.ParseIP(address) == nil {
			return badOption("hostaddr", "one IP address")
		}
		c.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	}
	if o.take("load_balance_hosts") == "random" {
		shuffleHosts(c)
	}
	return cmp.Or(o.keepAlive(c), o.limitTLS(c))
}

type options map[string]string

func (o options) take(name string) string {
	value := o[name]
	delete(o, name)
	return value
}

func badOption(name, want string) error {
	return fmt.Errorf("%s in the store's URL must be %s", name, want)
}

func (o options) keepAlive(c *pgconn.Config) error {
	given := map[string]int{}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if value := o.take(name); value != "" {
			n, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return badOption(name, "a whole number")
			}
			given[name] = int(n)
		}
	}
	if len(given) == 0 {
		return nil
	}
	dialer := net.Dialer{Timeout: c.ConnectTimeout, KeepAlive: -1} // off, unless it is enabled below
	if n, ok := given["keepalives"]; !ok || n != 0 {
		dialer.KeepAliveConfig = net.KeepAliveConfig{
			Enable: true, Count: given["keepalives_count"],
			Idle: time.Duration(given["keepalives_idle"]) * time.Second, Interval: time.Duration(given["keepalives_interval"]) * time.Second,
		}
	}
	c.DialFunc = dialer.DialContext
	return nil
}

func (o options) limitTLS(c *pgconn.Config) error {
	lowest, knownLow := tlsVersions[o.take("ssl_min_protocol_version")]
	highest, knownHigh := tlsVersions[o.take("ssl_max_protocol_version")]
	if !knownLow || !knownHigh {
		return badOption("a TLS version", "one of TLSv1 to TLSv1.3")
	}
	for _, host := range hosts(c) {
		if host.TLSConfig != nil {
			host.TLSConfig.MinVersion, host.TLSConfig.MaxVersion = lowest, highest
		}
	}
	return nil
}

// hosts lists the ways to connect, in order. A host may be there with TLS and then without.
func hosts(c *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

// shuffleHosts picks an order of hosts for this process, and keeps the order of each one's ways.
func shuffleHosts(c *pgconn.Config) {
	all, rank := hosts(c), map[string]int{}
	address := func(h *pgconn.FallbackConfig) string { return h.Host + ":" + strconv.Itoa(int(h.Port)) }
	for _, host := range all {
		rank[address(host)] = rand.Int()
	}
	slices.SortStableFunc(all, func(a, b *pgconn.FallbackConfig) int { return cmp.Compare(rank[address(a)], rank[address(b)]) })
	c.Host, c.Port, c.TLSConfig, c.Fallbacks = all[0].Host, all[0].Port, all[0].TLSConfig, all[1:]
}
