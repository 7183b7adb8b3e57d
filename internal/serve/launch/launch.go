// Package launch starts a coding agent behind a private proxy, without editing
// the user's configuration.
//
// Listen opens the proxy, Server.Command points a client at it, and Run runs
// that command. The presets are in package clients.
package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
)

// Command gives the command that runs argv behind the proxy. It is good until
// the server is closed.
func (s *Server) Command(argv []string) (*exec.Cmd, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // without a home, there are no settings in it to honour
	l := clients.Launch{
		Host: host{s}, Args: slices.Clone(argv[1:]), UserHome: home, Dir: dir,
		Tools: s.config.Tools != nil, Shadow: s.config.Shadow, FixedUpstream: s.config.Upstream != nil,
	}
	name := CommandName(argv[0])
	if err := l.Prepare(name); err != nil {
		return nil, fmt.Errorf("set up %s: %w", name, err)
	}
	s.bypasses = l.Bypasses
	if s.config.UseAWSLogin != nil {
		s.config.UseAWSLogin(l.AWS)
	}
	cmd := exec.Command(path, l.Args...)
	cmd.Env = slices.Concat(os.Environ(), l.Env, bypassWebProxy())
	return cmd, nil
}

// CommandName gives the name by which a program's preset is found.
func CommandName(program string) string {
	name := strings.ToLower(filepath.Base(program))
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Bypasses gives the reasons why some requests of the command will not reach the proxy.
func (s *Server) Bypasses() []string { return s.bypasses }

// UsualUpstream gives the base URL that a client uses outside any project.
func UsualUpstream(c clients.Client, home string) (string, error) {
	l := clients.Launch{Host: host{}, UserHome: home, Dir: home}
	return l.Upstream(c)
}
