package source

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/rawjson"
)

// eventFile matches the SDK's event-00012-UUID.json and the classic 12.json.
var eventFile = regexp.MustCompile(`^(?:event-(\d+)-[\w-]+|(\d+))\.json$`)

const openHandsState = "base_state.json"

// openHandsUnit finds the conversation that has file as an event, or as its state.
func openHandsUnit(file string) (Unit, bool) {
	folder, name := filepath.Dir(file), filepath.Base(file)
	if name == openHandsState {
		folder = filepath.Join(folder, "events")
	} else if filepath.Base(folder) == "event_cache" { // pages that repeat the events
		folder = filepath.Join(folder, "..", "events")
	} else if m := eventFile.FindStringSubmatch(name); m == nil || m[1] == "" && !isClassicEvent(peek(file)) {
		return Unit{}, false
	}
	u, numbers := Unit{Path: folder}, map[string]int{}
	for _, event := range filesIn(folder, ".json") {
		if m := eventFile.FindStringSubmatch(filepath.Base(event)); m != nil {
			numbers[event], _ = strconv.Atoi(m[1] + m[2])
			u.Files = append(u.Files, event)
		}
	}
	slices.SortStableFunc(u.Files, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	if filepath.Base(folder) == "events" {
		u.Path = filepath.Dir(folder)
		// The state is rewritten at every step, so it goes last.
		if state := filepath.Join(u.Path, openHandsState); exists(state) {
			u.Files = append(u.Files, state)
		}
	}
	return u, len(numbers) > 0
}

func isClassicEvent(o object) bool {
	_, numbered := o.number("id")
	return numbered && !rawjson.IsString(o.get("id")) && o.has("source") && (o.text("action") != "" && o.has("args") || o.text("observation") != "")
}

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
		if file = opencodeSessionFile(root, id); file == "" {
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

// refuseLonePart refuses a file whose only record is a part of a session that
// has many files, since by itself it would pass for the whole.
func refuseLonePart(file string, o object) error {
	const message = "%w: it is one part of %s; import the folder %s"
	root, kind := opencodeTree(file)
	switch {
	case ownedByOpenHands(o) && eventFile.MatchString(filepath.Base(file)):
		return fmt.Errorf(message, ErrNotRecognised, "an OpenHands conversation", filepath.Dir(file))
	case !ownedByOpencode(o) || o.has("messages"):
		return nil
	case kind == "session":
		return fmt.Errorf(message, ErrNotRecognised, "an opencode session", root)
	case !isOpencodeSession(o):
		return fmt.Errorf(message, ErrNotRecognised, "an opencode session", "that holds its session, message and part folders")
	}
	return nil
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

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), ".json") }

// peek gives the members of a file that is one record, or none.
func peek(file string) object {
	if fileHead(file, 1) == "" {
		return nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxRecordBytes))
	doc, err := split(toUTF8(data))
	if err != nil || len(doc.records) != 1 {
		return nil
	}
	return doc.records[0].fields
}
