// Package setup turns Unelide on for a user's coding agents, and off again.
//
// An agent that is started from a shell meets a shim on PATH, which calls
// `unelide run`. One that reads only its settings, such as an IDE extension, is
// pointed at a background service. [Setup.Plan] and [Setup.PlanUndo] list the
// changes without making them, so that the user can be asked first.
package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/unelide/unelide/internal/clients"
)

// Setup is one user's set-up.
type Setup struct {
	Home    string // the user's
	Folder  string // ours, among the user's data
	Program string // this binary
	Store   string // if the user named one for it
	State   State
}

// State is what has been changed, and how to take it back. It is saved before each change.
type State struct {
	Shims    []string  `json:"shims,omitempty"` // the clients' commands
	Profiles []Edit    `json:"profiles,omitempty"`
	Service  *Service  `json:"service,omitempty"`
	Pointed  []Pointed `json:"pointed,omitempty"`
	Folders  []string  `json:"folders,omitempty"` // that we made
}

// Change is one step, not yet taken.
type Change struct {
	What  string // for the user
	Apply func() error
}

// Load reads the state in folder. Without one, nothing is on.
func Load(folder string) (*Setup, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	s := &Setup{Home: home, Folder: folder}
	data, err := os.ReadFile(s.statePath())
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s.State)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", s.statePath(), err)
	}
	return s, nil
}

func (s *Setup) statePath() string { return filepath.Join(s.Folder, "setup.json") }

// save keeps the state private, since it holds copies of the user's settings.
func (s *Setup) save() error {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return err
	}
	data, _ := json.MarshalIndent(s.State, "", "\t") // plain fields cannot fail
	return replaceFile(s.statePath(), data, 0o600)
}

// Plan lists what it takes to turn these clients on. It is empty if they are on already.
func (s *Setup) Plan(chosen []clients.Client, withService bool) ([]Change, error) {
	var changes []Change
	for _, c := range chosen {
		changes = append(changes, s.planShim(c)...)
	}
	profiles, err := s.planProfiles()
	if err != nil || !withService {
		return append(changes, profiles...), err
	}
	service, err := s.planService(chosen)
	return slices.Concat(changes, profiles, service), err
}

// PlanUndo lists what it takes to turn everything off. The store stays.
func (s *Setup) PlanUndo() (changes []Change) {
	if _, err := os.Stat(s.statePath()); err != nil {
		return nil
	}
	// The settings come first, so that no client is left pointing at a service that has gone.
	for _, p := range s.State.Pointed {
		changes = append(changes, Change{"restore " + p.Path, p.undo})
	}
	if s.State.Service != nil {
		changes = append(changes, Change{"stop and remove the background service", s.removeService})
	}
	for _, edit := range s.State.Profiles {
		changes = append(changes, Change{"take the shims off PATH in " + edit.Path, func() error { return edit.undo(withoutBlock) }})
	}
	return append(changes, Change{"remove " + s.ShimFolder() + " and " + s.statePath(), func() error {
		if err := errors.Join(os.RemoveAll(s.ShimFolder()), os.RemoveAll(RunsFolder(s.Folder))); err != nil {
			return err
		}
		for _, folder := range slices.Backward(s.State.Folders) {
			_ = os.Remove(folder) // one that holds anything else stays
		}
		return os.Remove(s.statePath())
	}})
}

// RunsFolder holds the files that a client may still name after its run.
func RunsFolder(folder string) string { return filepath.Join(folder, "runs") }

// makeFolders makes the folder of path and those above it, and notes which were missing.
func (s *Setup) makeFolders(path string) error {
	folder := filepath.Dir(path)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolders(folder); err != nil {
		return err
	}
	s.State.Folders = append(s.State.Folders, folder)
	return os.Mkdir(folder, 0o700)
}
