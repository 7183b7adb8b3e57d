package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// opencodeUnit finds the session of a file in a storage tree, which holds
// session/PROJECT/SESSION.json, message/SESSION/*.json and part/MESSAGE/*.json.
func opencodeUnit(file string) (Unit, bool) {
	root, kind := opencodeTree(file)
	if kind == "" {
		return Unit{}, false
	}
	id := peek(file).text("id")
	if kind != "session" {
		id = cmp.Or(peek(file).text("sessionID"), filepath.Base(filepath.Dir(file)))
		file = opencodeSessionFile(root, id)
		if file == "" {
			return Unit{}, false
		}
	}
	u := Unit{Path: file, Files: []string{file}}
	for _, message := range filesIn(child(root, "message", cmp.Or(id, stem(file))), ".json") {
		parts := child(root, "part", stem(message))
		if !exists(parts) {
			parts = child(root, "part", peek(message).text("id"))
		}
		u.Files = append(append(u.Files, message), filesIn(parts, ".json")...)
	}
	return u, true
}

// opencodeTree gives the root of the tree that holds file, and its kind of record.
func opencodeTree(file string) (root, kind string) {
	folder := filepath.Join(file, "..", "..")
	if !strings.HasSuffix(file, ".json") {
		return "", ""
	}
	whole, _ := filepath.Abs(folder)
	root, kind = filepath.Join(folder, ".."), filepath.Base(whole)
	if !slices.Contains([]string{"session", "message", "part"}, kind) || !exists(filepath.Join(root, "message")) {
		return "", ""
	}
	return root, kind
}

func opencodeSessionFile(root, id string) string {
	for _, project := range filesIn(filepath.Join(root, "session"), "") {
		for _, name := range []string{id, "ses_" + id} {
			if file := child(project, "", name+".json"); exists(file) {
				return file
			}
		}
	}
	return ""
}

// child joins a name that came from a file's content, which must not lead elsewhere.
func child(root, folder, name string) string {
	if !filepath.IsLocal(name) || name != filepath.Base(name) || name == "." {
		return ""
	}
	return filepath.Join(root, folder, name)
}
