// Package testenv finds what some tests need from outside the repository. A
// test skips when that is absent, except in CI, where it fails.
package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Missing ends a test that lacks something from outside the repository.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI needs %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Program gives the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" on PATH")
	}
	return path
}

// Root gives the repository's top folder.
func Root() string { return root }

// root is found from the folder that tests start in, since -trimpath leaves the
// source's own place unknown.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "unelide")); err == nil {
			break
		}
	}
	return dir
}()

// Corpus gives the folder of real transcripts: $UNELIDE_CORPUS, or
// ../shared/corpus beside the repository. A test that reads it is [Slow].
func Corpus(tb testing.TB) string {
	tb.Helper()
	Slow(tb)
	dir := os.Getenv("UNELIDE_CORPUS")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "corpus")
	}
	if _, err := os.Stat(filepath.Join(dir, "MANIFEST.tsv")); err != nil {
		Missing(tb, "the transcript corpus (set UNELIDE_CORPUS)")
	}
	return dir
}

// Transcripts lists the corpus files of the given formats, without the
// metadata files that clients keep beside them.
func Transcripts(tb testing.TB, formats ...string) []string {
	tb.Helper()
	var files []string
	for _, format := range formats {
		err := filepath.WalkDir(filepath.Join(Corpus(tb), format), func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() && !strings.HasSuffix(path, ".meta.json") {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			tb.Fatal(err)
		}
	}
	return files
}

// LongSessions lists the Claude Code, Codex and Pi files of the corpus that
// have 100 or more tool calls, in the manifest's order.
func LongSessions(tb testing.TB) []string {
	tb.Helper()
	manifest, err := os.ReadFile(filepath.Join(Corpus(tb), "MANIFEST.tsv"))
	if err != nil {
		tb.Fatal(err)
	}
	const fileColumn, formatColumn, callsColumn = 0, 1, 9
	var files []string
	for line := range strings.Lines(string(manifest)) {
		row := strings.Split(line, "\t")
		if len(row) <= callsColumn || !slices.Contains([]string{"claude-code", "codex", "pi"}, row[formatColumn]) {
			continue
		}
		if calls, _ := strconv.Atoi(row[callsColumn]); calls >= 100 {
			files = append(files, filepath.Join(Corpus(tb), row[fileColumn]))
		}
	}
	return files
}

// PublishedSessions lists the compressed transcripts behind the published
// figures. They are in the folder "long", beside the corpus.
func PublishedSessions(tb testing.TB) []string {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join(Corpus(tb), "..", "long", "*", "*", "*.jsonl.zst"))
	if len(files) == 0 {
		Missing(tb, `the long sessions (a folder "long" beside the corpus)`)
	}
	return files
}
