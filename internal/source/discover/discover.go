// Package discover finds the history that coding agents keep on this machine.
// It lists files and never opens them.
package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is a transcript, to judge by its name and place.
type File struct {
	Path     string
	Client   string
	Agent    string // as a session names it
	Folder   string // the client's folder of sessions
	Subagent bool   // as far as its name tells
	Modified time.Time
}

// History is what Find found.
type History struct {
	Files    []File   // the newest first
	Folders  []string // where it looked, whether they exist or not
	Problems []error  // what it could not list
}

// Find looks in each client's usual folders, or where the client's own
// environment variables point.
func Find() History {
	var h History
	for _, c := range clients {
		for _, folder := range c.places() {
			if !slices.Contains(h.Folders, folder) {
				h.add(c, folder)
			}
		}
	}
	slices.SortFunc(h.Files, func(a, b File) int {
		return cmp.Or(b.Modified.Compare(a.Modified), strings.Compare(a.Path, b.Path))
	})
	return h
}

func (h *History) add(c client, folder string) {
	h.Folders = append(h.Folders, folder)
	files, problems := walk(folder, c.wants)
	for _, f := range files {
		f.Client, f.Agent = c.name, c.agent
		f.Subagent = matches(c.subagent, f.Path)
		h.Files = append(h.Files, f)
	}
	h.Problems = append(h.Problems, problems...)
}

func (c client) wants(path string, isFolder bool) bool {
	if isFolder {
		return !slices.Contains(c.ignored, filepath.Base(path))
	}
	return slices.ContainsFunc(c.patterns, func(pattern string) bool { return matches(pattern, path) })
}

// matches reports whether path ends in names that match those of pattern.
func matches(pattern, path string) bool {
	for _, name := range slices.Backward(strings.Split(pattern, "/")) {
		if ok, _ := filepath.Match(name, filepath.Base(path)); !ok {
			return false
		}
		path = filepath.Dir(path)
	}
	return true
}

func (c client) places() []string {
	var places []string
	if home, ok := expand(cmp.Or(os.Getenv(c.variable), "~/"+c.home)); ok {
		for _, folder := range c.folders {
			places = append(places, filepath.Join(home, folder))
		}
	}
	if folder, ok := expand(os.Getenv(c.moved)); ok {
		places = append(places, folder)
	}
	return places
}

// expand resolves a leading ~, which a quoted variable keeps.
func expand(path string) (string, bool) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return filepath.Clean(path), path != ""
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err == nil
}
