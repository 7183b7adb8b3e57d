// Package launch starts a coding agent behind a private proxy, without editing
// the user's configuration.
//
// Listen opens the proxy, Server.Command points a client at it, and Run runs
// that command. Each client has a file that finds the upstreams it would have
// used, and overrides them for one run.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	// toolServer is the MCP server's name, which clients put in the tools' names.
	toolServer = "unelide"

	sessionHeader = "X-Unelide-Session"

	anthropicURL = "https://api.anthropic.com"
	openaiURL    = "https://api.openai.com/v1"
)

var clients = map[string]func(*setup) error{
	"claude":   claude,
	"codex":    codex,
	"qwen":     qwen,
	"opencode": opencode,
	"pi":       pi,
}

// setup is a client's command while it is being pointed at the proxy.
type setup struct {
	*Server
	args arguments
	env  []string // added to the user's
	home string
	dir  string // the working folder
}

// Command gives the command that runs argv behind the proxy. It is good until
// the server is closed.
func (s *Server) Command(argv []string) (*exec.Cmd, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, err
	}
	c := &setup{Server: s, args: append(arguments{}, argv[1:]...)}
	if c.dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	// Without a home, there are no settings in it to honour.
	c.home, _ = os.UserHomeDir()

	name := strings.ToLower(filepath.Base(argv[0]))
	name = strings.TrimSuffix(name, filepath.Ext(name))
	point, known := clients[name]
	if !known {
		point = anyProgram
	}
	if err := point(c); err != nil {
		return nil, fmt.Errorf("set up %s: %w", name, err)
	}
	cmd := exec.Command(path, c.args...)
	cmd.Env = append(append(os.Environ(), c.env...), bypassWebProxy()...)
	return cmd, nil
}

// anyProgram sets the variables that the official SDKs read.
func anyProgram(c *setup) error {
	if err := c.routeVariable("ANTHROPIC_BASE_URL", cmp.Or(os.Getenv("ANTHROPIC_BASE_URL"), anthropicURL), unversioned); err != nil {
		return err
	}
	return c.routeVariable("OPENAI_BASE_URL", cmp.Or(os.Getenv("OPENAI_BASE_URL"), openaiURL), versioned)
}

// bypassWebProxy keeps a client from asking the user's web proxy for our
// loopback address. Our own requests upstream still go through it.
func bypassWebProxy() []string {
	hosts := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	if hosts != "*" {
		hosts = strings.TrimPrefix(hosts+","+loopback, ",")
	}
	return []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
}

func (c *setup) setenv(name, value string) { c.env = append(c.env, name+"="+value) }

func (c *setup) routeVariable(name, upstream string, style baseStyle) error {
	base, err := c.route(upstream, style)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.setenv(name, base)
	return nil
}

// write makes a file for this run alone. Settings go in files where they can,
// since other users can read a command line.
func (c *setup) write(name string, data []byte) (string, error) {
	path := filepath.Join(c.scratch, name)
	return path, os.WriteFile(path, data, 0o600)
}

// folder gives the folder that variable names, or else the one under home.
func (c *setup) folder(variable string, underHome ...string) string {
	path := os.Getenv(variable)
	if path == "" {
		return filepath.Join(c.home, filepath.Join(underHome...))
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(c.home, rest)
	}
	return path
}

// ancestors lists dir and the folders above it, the nearest first.
func ancestors(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}
