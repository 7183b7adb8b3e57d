package importer

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	spillFolder   = "tool-results"
	maxSpillBytes = 64 << 20
)

// spillEntries gives an entry for each file in which the client put the whole of
// a result. It hangs beside the live path, under that result, so it changes no
// id and no view.
func spillEntries(t *source.Transcript) (spills []*transcript.Entry, problems []source.Problem) {
	folder := ownFolder(t.Session)
	if folder == "" {
		return nil, nil
	}
	taken := map[string]bool{}
	for _, e := range t.Entries {
		for _, result := range e.Events {
			if result.Kind != transcript.Result {
				continue
			}
			for _, recorded := range clients.SpillPaths(result.Text) {
				name := inside(folder, recorded)
				if name == "" || taken[name] {
					continue
				}
				taken[name] = true
				if text, err := readSpill(folder, name); err != nil {
					problems = append(problems, source.Problem{Cause: "a spill file was left out: " + err.Error()})
				} else if len(text) > 0 {
					spills = append(spills, spillEntry(t.Session.ID, e, result, text))
				}
			}
		}
	}
	return spills, problems
}

func spillEntry(session string, parent *transcript.Entry, result transcript.Event, text []byte) *transcript.Entry {
	// It answers no call, or the call would count as answered twice.
	whole := transcript.Event{Kind: transcript.Result, Text: string(text), Tool: result.Tool, CallID: result.CallID, Outcome: result.Outcome}
	sum := sha256.Sum256(text)
	e := &transcript.Entry{
		Role: transcript.Tool, Events: []transcript.Event{whole}, Raw: text, Digest: sha256.Sum256(append(sum[:], result.ID[:]...)),
		Reply: transcript.SpillFile, Folder: parent.Folder, Time: parent.Time,
	}
	e.Seal(session, parent.ID)
	return e
}

// ownFolder gives the folder that the client keeps for this session alone, with
// links resolved, or "". A transcript's words never choose it: only the place
// of its file does, and its ids must agree.
func ownFolder(s transcript.Session) string {
	if s.Source.Path == "" {
		return ""
	}
	dir, name := filepath.Split(s.Source.Path)
	dir = filepath.Clean(dir)
	folder, ok := strings.CutSuffix(s.Source.Path, ".jsonl")
	switch above := filepath.Dir(dir); {
	case filepath.Base(dir) == "subagents" && filepath.Base(above) == s.Parent:
		folder = above
	case filepath.Base(dir) == s.ID && slices.Contains([]string{"events.jsonl", "session.jsonl", "session.jsonl.zstd"}, name):
		folder = dir
	case !ok || strings.HasPrefix(name, "."):
		return ""
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return ""
	}
	folder, _ = filepath.EvalSymlinks(folder)
	return folder
}

// inside gives the name, within folder, of the regular file that a result names,
// or "". The session may have been copied from another machine.
func inside(folder, recorded string) string {
	paths := []string{filepath.Join(folder, spillFolder, recorded[strings.LastIndexAny(recorded, `/\`)+1:])}
	// Looking up a network path would call the host that it names.
	if filepath.IsAbs(recorded) && !strings.HasPrefix(filepath.ToSlash(recorded), "//") {
		paths = append([]string{recorded}, paths...)
	}
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		if name, err := filepath.Rel(folder, resolved); err == nil && filepath.IsLocal(name) {
			if info, err := os.Stat(resolved); err == nil && info.Mode().IsRegular() {
				return name
			}
		}
	}
	return ""
}

func readSpill(folder, name string) ([]byte, error) {
	f, err := os.OpenInRoot(folder, name) // in case a link has moved since it was resolved
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSpillBytes+1))
	if len(text) > maxSpillBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxSpillBytes>>20)
	}
	return text, err
}
