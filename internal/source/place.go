package source

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	// folderClueBytes is how much of each event is searched for the working folder.
	folderClueBytes = 2 << 10
	// folderClues is how many paths are tried before giving up.
	folderClues = 500
)

var absolutePath = textutil.Pattern(`(?:[A-Za-z]:\\|/)[^"'` + "`" + `\r\n]+`)

// place gives the file's absolute path, or "" if the input is a stream.
func (d *draft) place() string {
	path, err := filepath.Abs(d.name)
	if err != nil || !strings.Contains(filepath.Base(d.name), ".json") {
		return ""
	}
	return path
}

// placeID names a session after a path. Without one, sealing names it by its opening.
func placeID(path string) string {
	if path == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:8])
}

// identify gives the session the id that its records state, if that is a real one.
func (d *draft) identify(id string) {
	d.Session.ID = stated(id)
	if d.Session.ID == "" {
		d.Session.ID = placeID(d.place())
	}
}

// stated gives value, or "" if it is what a template or a scrubber left in its
// place, which unrelated sessions would share.
func stated(value string) string {
	if strings.HasPrefix(value, "{{") || strings.HasPrefix(value, "[") || strings.HasPrefix(value, "<") || value == "REDACTED" {
		return ""
	}
	return value
}

// recoverFolder finds the working folder of a client that records only its
// hash, among the starts of the paths that the conversation mentions.
func (d *draft) recoverFolder(want string, hash func(folder []byte) []byte) {
	if d.Session.Folder != "" || want == "" {
		return
	}
	tried := 0
	for _, n := range d.nodes {
		for i := range n.Events {
			text := n.Events[i].Text
			text = strings.ReplaceAll(text[:min(len(text), folderClueBytes)], `\\`, `\`)
			for _, path := range absolutePath().FindAllString(text, folderClues-tried) {
				tried++
				for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], `/\ `) {
					if hex.EncodeToString(hash([]byte(path[:end]))) == want {
						d.enterAll(path[:end])
						return
					}
				}
			}
			if tried == folderClues {
				return
			}
		}
	}
}

// enterAll gives the whole session one working folder.
func (d *draft) enterAll(folder string) {
	d.enter(folder)
	for _, n := range d.nodes {
		n.Folder = folder
	}
	for _, sub := range d.subagents {
		sub.enterAll(folder)
	}
}
