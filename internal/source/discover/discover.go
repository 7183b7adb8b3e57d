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

	"github.com/unelide/unelide/internal/clients"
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
	for _, c := range clients.All {
		for _, folder := range places(c) {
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

func (h *History) add(c clients.Client, folder string) {
	h.Folders = append(h.Folders, folder)
	files, problems := walk(folder, func(path string, isFolder bool) bool { return wants(c.History, path, isFolder) })
	for _, f := range files {
		f.Client, f.Agent = c.Name, c.Agent
		f.Subagent = matches(c.History.Subagent, f.Path)
		h.Files = append(h.Files, f)
	}
	h.Problems = append(h.Problems, problems...)
}

func wants(h clients.History, path string, isFolder bool) bool {
	if isFolder {
		return !slices.Contains(h.Ignored, filepath.Base(path))
	}
	return slices.ContainsFunc(h.Patterns, func(pattern string) bool { return matches(pattern, path) })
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

func places(c clients.Client) []string {
	in := cmp.Or(c.History.Home, c.Home)
	var places []string
	if home, ok := expand(cmp.Or(os.Getenv(in.Variable), "~/"+in.Default)); ok {
		for _, folder := range c.History.Folders {
			places = append(places, filepath.Join(home, folder))
		}
	}
	if folder, ok := expand(os.Getenv(c.History.Variable)); ok {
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
