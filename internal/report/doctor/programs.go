package doctor

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
)

// programs holds the clients that `unelide run` can start, by agent.
var programs = func() map[string]clients.Client {
	byAgent := map[string]clients.Client{}
	for _, c := range clients.All {
		if c.Command != "" {
			byAgent[c.Agent] = c
		}
	}
	return byAgent
}()

// pointsAt gives the base URLs in the user's settings for a client, and the
// file. Settings that cannot be read name none: the client reports those.
func pointsAt(c clients.Client) (urls []string, file string) {
	home, _ := os.UserHomeDir()
	file = filepath.Join(c.Home.Path(os.Getenv, home), c.Settings)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, ""
	}
	return c.BaseURLs(textutil.Decode(data)), file
}

func runCommand(agent string) string {
	return "`unelide run -- " + cmp.Or(programs[agent].Command, "CLIENT") + "`"
}

// reaches reports whether baseURL is that of a proxy on the loopback address listen.
func reaches(baseURL, listen string) bool {
	u, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	_, port, _ := net.SplitHostPort(listen)
	return u.Port() == port && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// origin keeps a URL's scheme and host. Any other part may hold a credential.
func origin(address string) string {
	u, err := url.Parse(address)
	// An unescaped slash in a password makes the user's name read as the host.
	if err != nil || u.Host == "" || u.User == nil && strings.Contains(address, "@") {
		return "(a URL that cannot be shown)"
	}
	return u.Scheme + "://" + u.Host
}
