package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Edit is a change to one of the user's files.
type Edit struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	Before  []byte `json:"before,omitempty"`
	After   []byte `json:"after"`
}

// readEdit starts an edit from the file as it is.
func readEdit(path string) (Edit, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Edit{Path: path, Created: true}, nil
	}
	return Edit{Path: path, Before: data}, err
}

// apply writes the file. The caller has put the edit in the state, which is saved first.
func (s *Setup) apply(e Edit) error {
	if err := s.makeFolders(e.Path); err != nil {
		return err
	}
	if err := s.save(); err != nil {
		return err
	}
	return replaceFile(e.Path, e.After, 0o600)
}

// undo restores the file byte for byte. If the user has changed it since, it
// takes out only our part.
func (e Edit) undo(withoutOurs func([]byte) ([]byte, error)) error {
	now, err := os.ReadFile(e.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case bytes.Equal(now, e.After) && e.Created:
		return os.Remove(e.Path)
	case bytes.Equal(now, e.After):
		return replaceFile(e.Path, e.Before, 0o600)
	}
	rest, err := withoutOurs(now)
	if err != nil {
		return &fs.PathError{Op: "restore", Path: e.Path, Err: err}
	}
	if bytes.Equal(rest, now) {
		return nil
	}
	return replaceFile(e.Path, rest, 0o600)
}

// replaceFile writes all of a file or none. A file that exists keeps its mode,
// and a link to it stays a link.
func replaceFile(path string, data []byte, newMode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		newMode = info.Mode().Perm()
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".unelide-*")
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(newMode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
