package gitrepo

import "strings"

// NormaliseRemote spells a Git remote as host/owner/name, so that clones agree
// whatever their protocol. It drops credentials, and gives "" for a local path.
func NormaliseRemote(remote string) string {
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

// remoteURL gives the address of origin in a Git configuration, or else that of
// its first remote.
func remoteURL(config string) (url string) {
	var section string
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		kind, name, _ := strings.Cut(section, " ")
		key, value, _ := strings.Cut(line, "=")
		if !strings.EqualFold(kind, "remote") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		value = configValue(value)
		if strings.TrimSpace(name) == `"origin"` {
			return value
		} else if url == "" {
			url = value
		}
	}
	return url
}

func configValue(value string) string {
	if quoted, ok := strings.CutPrefix(strings.TrimSpace(value), `"`); ok {
		value, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
		value = value[:comment]
	}
	return strings.ReplaceAll(strings.TrimSpace(value), `\\`, `\`)
}
