package clients

import "strings"

// Loopback is where every proxy of ours listens.
const Loopback = "127.0.0.1"

// NoProxyVariables list the hosts that are reached without the user's web proxy.
var NoProxyVariables = []string{"NO_PROXY", "no_proxy"}

// WithLoopback adds our address to such a list, unless the list covers it.
func WithLoopback(hosts string) string {
	if hosts == "*" || strings.Contains(hosts, Loopback) {
		return hosts
	}
	return strings.TrimPrefix(hosts+","+Loopback, ",")
}

// Variable gives a variable that the client sets for itself from its settings file, or "".
func (c Client) Variable(settings []byte, name string) string {
	if c.settingsEnv == "" {
		return ""
	}
	return strings.Join(urlsAt(c.settingsEnv+"."+name)(settings), "")
}
