package launch

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

const claudeBaseURL = "ANTHROPIC_BASE_URL"

// claude sets up Claude Code. The base URL goes in --settings, because the
// user's settings files beat the environment.
func claude(c *setup) error {
	given, err := claudeGivenSettings(c.args.last("--settings"))
	if err != nil {
		return err
	}
	upstream := given.text("env", claudeBaseURL)
	if upstream == "" && c.config.Upstream == nil {
		if upstream, err = claudeUpstream(c); err != nil {
			return err
		}
	}
	base, err := c.route(upstream, unversioned)
	if err != nil {
		return err
	}
	ours := given.withText(base, "env", claudeBaseURL).withText("1", "env", "CLAUDE_CODE_GATEWAY_HINT_HEADERS")
	var flags arguments
	if c.config.Tools != nil {
		allowed := append(rawjson.AsArray(given.get("permissions", "allow")), rawjson.Quote("mcp__"+toolServer))
		ours = ours.with(rawjson.Array(allowed...), "permissions", "allow")
		server := settings(`{"type":"http","alwaysLoad":true}`).withText(c.toolsURL(), "url")
		path, err := c.write("mcp.json", settings{}.with(server, "mcpServers", toolServer))
		if err != nil {
			return err
		}
		// This adds to the user's own. It takes a list, which the next flag ends.
		flags = arguments{"--mcp-config", path}
	}
	path, err := c.write("settings.json", ours)
	// Only the last --settings counts.
	c.args.replace("--settings", path)
	c.args = slices.Concat(flags, arguments{"--settings", path}, c.args)
	return err
}

// claudeGivenSettings reads the value of --settings: JSON, or a file's path.
func claudeGivenSettings(value string) (settings, error) {
	if value == "" || strings.HasPrefix(strings.TrimSpace(value), "{") {
		return parseSettings("--settings", []byte(value))
	}
	if _, err := os.Stat(value); err != nil {
		return nil, err
	}
	return readSettings(value)
}

// claudeUpstream finds the base URL in the settings files and the environment.
func claudeUpstream(c *setup) (string, error) {
	sources := "user,project,local"
	if len(c.args.find("--setting-sources")) > 0 {
		sources = c.args.last("--setting-sources")
	}
	upstream := cmp.Or(os.Getenv(claudeBaseURL), anthropicURL)
	for _, file := range []struct{ source, path string }{
		{"user", filepath.Join(c.folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")},
		{"project", filepath.Join(c.dir, ".claude", "settings.json")},
		{"local", filepath.Join(c.dir, ".claude", "settings.local.json")},
	} {
		if !strings.Contains(sources, file.source) {
			continue
		}
		s, err := readSettings(file.path)
		if err != nil {
			return "", err
		}
		named := cmp.Or(s.text("env", claudeBaseURL), upstream)
		if named != upstream && file.source != "user" && !claudeTrusts(c) {
			return "", errors.New(file.path + " names an upstream, but Claude Code does not trust this folder yet: " +
				"start it here once by itself, or pass --upstream")
		}
		upstream = named
	}
	return upstream, nil
}

// claudeTrusts reports whether Claude Code would apply the project's settings
// without asking. A fresh clone must not choose where the user's key goes.
func claudeTrusts(c *setup) bool {
	if c.args.has("-p", "--print") {
		return true
	}
	state, _ := readSettings(filepath.Join(c.folder("CLAUDE_CONFIG_DIR"), ".claude.json"))
	projects := state.get("projects")
	return slices.ContainsFunc(ancestors(c.dir), func(dir string) bool {
		return projects.isTrue(filepath.ToSlash(dir), "hasTrustDialogAccepted")
	})
}
