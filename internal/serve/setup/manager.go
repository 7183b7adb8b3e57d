package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/kardianos/service"
)

// The library's own unit is for the whole system, and a user's manager never reaches its target.
const systemdUnit = `[Unit]
Description={{Description}}

[Service]
ExecStart={{Path | cmdEscape}}{{range Arguments}} {{. | cmd}}{{end}}
Restart=always
RestartSec=2

[Install]
WantedBy=default.target
`

// manager gives the service as systemd or launchd knows it, and the file that defines it.
func (s *Setup) manager() (m service.Service, definition string, err error) {
	config := &service.Config{
		Name: "unelide", Description: "Unelide's proxy for coding agents",
		Executable: s.Program, Arguments: []string{"service", s.Folder},
		Option: service.KeyValue{
			"UserService": true, "RunAtLoad": true, "KeepAlive": true, "SystemdScript": systemdUnit, "LogDirectory": s.Folder,
		},
	}
	for _, system := range service.AvailableSystems() {
		switch system.String() {
		case "linux-systemd":
			definition = ".config/systemd/user/unelide.service"
		case "darwin-launchd":
			definition = "Library/LaunchAgents/unelide.plist"
		default:
			continue
		}
		m, err = system.New(nil, config)
		return m, filepath.Join(s.Home, definition), err
	}
	return nil, "", errors.New("the service needs systemd or launchd, which " + runtime.GOOS + " lacks")
}

// startService installs the service anew, so that it reads the state again, and waits until it answers.
func (s *Setup) startService() error {
	m, definition, err := s.manager()
	if err != nil {
		return err
	}
	if err := errors.Join(s.removeService(), s.makeFolders(definition), s.save()); err != nil {
		return err
	}
	err = m.Install()
	if err == nil {
		err = m.Start()
	}
	if err != nil {
		return fmt.Errorf("%s could not start the service: %w", m.Platform(), err)
	}
	const patience = 15 * time.Second
	for start := time.Now(); !s.State.Service.Running(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			return fmt.Errorf("the service does not answer on %s: run `unelide service` to see why", s.State.Service.Address)
		}
	}
	return nil
}

func (s *Setup) removeService() error {
	m, definition, err := s.manager()
	if err != nil {
		return err
	}
	if _, err := os.Stat(definition); err != nil {
		return nil
	}
	// These fail if it is not running, or was never enabled. The file must go all the same.
	_, _ = m.Stop(), m.Uninstall()
	return os.RemoveAll(definition)
}
