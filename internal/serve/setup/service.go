package setup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/serve/launch"
)

// Service is the background proxy. It serves each pointed client's upstream under its own path.
type Service struct {
	Address string `json:"address"`
	ID      string `json:"id"` // starts every path, and cannot be guessed
	Store   string `json:"store,omitempty"`
	// Env has the variables of the user's shell that it needs. A service manager passes on none of them.
	Env map[string]string `json:"env,omitempty"`
}

// serviceEnv gives those that say how to reach a provider, and where the store and the settings are.
func (s *Setup) serviceEnv() map[string]string {
	env := launch.NetworkOf(s.Home, clients.All...)
	for _, name := range []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME"} {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}

// Pointed is a client whose settings name the service.
type Pointed struct {
	Edit
	Command  string `json:"command"`
	Upstream string `json:"upstream"`
	URL      string `json:"url"`           // the service's, for that upstream
	Was      string `json:"was,omitempty"` // the URL that the file named before
}

// Upstreams maps each of the service's URLs to the upstream behind it.
func (s *Setup) Upstreams() map[string]string {
	upstreams := map[string]string{}
	for _, p := range s.State.Pointed {
		upstreams[p.URL] = p.Upstream
	}
	return upstreams
}

// Running reports whether anything listens at the service's address.
func (v *Service) Running() bool {
	conn, err := net.DialTimeout("tcp", v.Address, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (s *Setup) planService(chosen []clients.Client) ([]Change, error) {
	service, env := s.State.Service, s.serviceEnv()
	if service == nil {
		address, err := freeAddress()
		if err != nil {
			return nil, err
		}
		service = &Service{Address: address, ID: rand.Text(), Store: s.Store}
	}
	var added []Pointed
	for _, c := range chosen {
		p, err := s.point(c, service)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		if p != nil {
			added = append(added, *p)
		}
	}
	switch {
	case len(added)+len(s.State.Pointed) == 0:
		return nil, errors.New("none of these agents has an extension or app that the service could serve")
	case len(added) == 0 && service.Running() && maps.Equal(service.Env, env):
		return nil, nil
	}
	// The service must answer before any settings name it.
	changes := []Change{{"start a background service on " + service.Address + ", now and at each login", func() error {
		s.State.Service, service.Env = service, env
		for _, p := range added {
			s.State.Pointed = append(slices.DeleteFunc(s.State.Pointed, func(old Pointed) bool { return old.Command == p.Command }), p)
		}
		return s.startService()
	}}}
	for _, p := range added {
		changes = append(changes, Change{"point " + p.Path + " at the service, keeping its upstream", func() error { return s.apply(p.Edit) }})
	}
	return changes, nil
}

// point works out the edit of a client's settings. It gives nil if there is none to make.
func (s *Setup) point(c clients.Client, service *Service) (*Pointed, error) {
	if c.WithBaseURL == nil {
		return nil, nil
	}
	upstream, err := launch.UsualUpstream(c, s.Home)
	if _, ours := s.Upstreams()[upstream]; ours || err != nil {
		return nil, err
	}
	if launch.NetworkOf(s.Home, c).ProxiesLoopback() {
		return nil, errors.New("it would ask your web proxy for the service: add " + clients.Loopback + " to NO_PROXY, where you set that proxy")
	}
	edit, err := readEdit(filepath.Join(c.Home.Path(os.Getenv, s.Home), c.Settings))
	if err != nil {
		return nil, err
	}
	p := &Pointed{Edit: edit, Command: c.Command, Upstream: upstream, Was: strings.Join(c.BaseURLs(edit.Before), "")}
	p.URL, err = launch.BaseURL(service.Address, service.ID, upstream)
	if err != nil {
		return nil, err
	}
	p.After, err = c.WithBaseURL(edit.Before, p.URL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", edit.Path, err)
	}
	return p, nil
}

func (p Pointed) undo() error {
	return p.Edit.undo(func(settings []byte) ([]byte, error) {
		c, _ := clients.ByCommand(p.Command)
		switch {
		case !strings.Contains(string(settings), p.URL):
			return settings, nil
		case p.Was != "" || c.WithBaseURL == nil:
			return []byte(strings.ReplaceAll(string(settings), p.URL, p.Upstream)), nil
		}
		return c.WithBaseURL(settings, "")
	})
}

// freeAddress avoids the range that the system hands out, where another program might take the port later.
func freeAddress() (string, error) {
	const firstPort, ports = 7880, 100 // past those of `serve` and `ui`
	for port := firstPort; port < firstPort+ports; port++ {
		if l, err := net.Listen("tcp", fmt.Sprint(clients.Loopback, ":", port)); err == nil {
			return l.Addr().String(), l.Close()
		}
	}
	return "", fmt.Errorf("ports %d to %d are all in use", firstPort, firstPort+ports-1)
}
