package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// Unit is the files that have to be read together to give whole sessions.
type Unit struct {
	Path  string   // the main file, or the folder of a session that has none
	Files []string // in reading order; the sessions change only if these do
}

// Gather groups files into units, in the order of their paths. A part of a
// session brings in its siblings, whether or not they are among files.
func Gather(files []string) []Unit {
	var units []Unit
	taken, found := map[string]bool{}, map[string]bool{}
	// Backwards, an opencode session comes before its messages and parts, which
	// then need not be opened.
	for _, file := range slices.Backward(slices.Sorted(slices.Values(files))) {
		if taken[filepath.Clean(file)] {
			continue
		}
		u := unitOf(file)
		if !found[filepath.Clean(u.Path)] {
			units = append(units, u)
		}
		found[filepath.Clean(u.Path)] = true
		for _, part := range u.Files {
			taken[filepath.Clean(part)] = true
		}
	}
	slices.SortFunc(units, func(a, b Unit) int { return strings.Compare(a.Path, b.Path) })
	return units
}

func unitOf(file string) Unit {
	for _, find := range []func(string) (Unit, bool){openHandsUnit, opencodeUnit} {
		if u, ok := find(file); ok {
			return u
		}
	}
	for sidecar, main := range map[string]string{".meta.json": ".jsonl", ".db-wal": ".db", ".db-shm": ".db"} {
		if base, ok := strings.CutSuffix(file, sidecar); ok && exists(base+main) {
			file = base + main
		}
	}
	u := Unit{Path: file, Files: []string{file}}
	if base, ok := strings.CutSuffix(file, ".jsonl"); ok && exists(base+".meta.json") {
		u.Files = append(u.Files, base+".meta.json")
	} else if strings.HasSuffix(file, ".db") && exists(file+"-wal") {
		u.Files = append(u.Files, file+"-wal")
	}
	return u
}

// Read gives the unit's sessions, or the errors that kept it from them, and
// never writes to a source. Only a database holds more than one.
func (u Unit) Read() iter.Seq2[*Transcript, error] {
	return func(yield func(*Transcript, error) bool) {
		if string(fileHead(u.Path, int64(len(sqliteMagic)))) != sqliteMagic {
			yield(u.located(u.readFiles()))
			return
		}
		err := readDatabase(u.Path, func(t *Transcript, err error) bool { return yield(u.located(t, err)) })
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", u.Path, err))
		}
	}
}

func (u Unit) located(t *Transcript, err error) (*Transcript, error) {
	if err != nil {
		return nil, err
	}
	t.Session.Source.Path = u.Path
	if t.Session.Agent == "atif" {
		t.Session.Parent = atifParent(u.Path)
	}
	for _, sub := range t.Subagents {
		sub.Session.Source.Path = u.Path
	}
	return t, nil
}

func (u Unit) readFiles() (*Transcript, error) {
	_, kind := opencodeTree(u.Path)
	if len(u.Files) == 0 || u.Files[0] == u.Path && kind != "session" {
		return readPath(u.Path)
	}
	var joined []byte
	for _, file := range u.Files {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) && file != u.Path {
			continue // the client has just taken it back
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", u.Path, err)
		}
		joined = append(append(joined, textutil.Decode(data)...), '\n')
	}
	// Without its extension, the name is not taken for that of a lone part.
	t, err := read(strings.TrimSuffix(u.Path, ".json"), bytes.NewReader(joined))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.Path, err)
	}
	return t, nil
}

// refuseLonePart refuses a file whose only record is a part of a session that
// has many files, since by itself it would pass for the whole.
func refuseLonePart(file string, o object) error {
	const message = "%w: it is one part of %s; import the folder %s"
	root, kind := opencodeTree(file)
	switch {
	case ownedByOpenHands(o) && eventFile().MatchString(filepath.Base(file)):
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

func readPath(path string) (*Transcript, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}
