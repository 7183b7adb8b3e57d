package source

import "strings"

// normaliseRemote spells a Git remote as host/owner/name, so that clones agree
// whatever their protocol. It drops credentials, and gives "" for a local path.
func normaliseRemote(remote string) string {
	_, rest, isURL := strings.Cut(strings.TrimSpace(remote), "://")
	separator := "/"
	if !isURL {
		rest, separator = strings.TrimSpace(remote), ":"
	}
	// A password may hold any character, so the host starts after the last "@".
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	host, path, _ := strings.Cut(rest, separator)
	host, _, _ = strings.Cut(host, ":")
	if i := strings.IndexAny(path, "?#"); i >= 0 {
		path = path[:i]
	}
	path = strings.TrimSuffix(strings.Trim(path, "/"), ".git")
	if len(host) < 2 || path == "" || strings.ContainsAny(host, `/\`) {
		return ""
	}
	return strings.ToLower(host) + "/" + path
}
