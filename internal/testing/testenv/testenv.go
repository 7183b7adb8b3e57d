// Package testenv finds what some tests need from outside the repository. A
// test skips when that is absent, except in CI, where it fails.
package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/corpus"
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
		dir = filepath.Join(Root(), "..", "shared", corpus.Mixed)
	}
	if _, err := os.Stat(dir); err != nil {
		Missing(tb, "the transcript corpus (see docs/corpus.md)")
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
// have 100 or more tool calls, in the order of its list.
func LongSessions(tb testing.TB) []string {
	tb.Helper()
	dir := Corpus(tb)
	var files []string
	for _, file := range corpus.Files(corpus.Mixed) {
		if file.Calls >= 100 && slices.Contains([]string{"claude-code", "codex", "pi"}, file.Format) {
			files = append(files, filepath.Join(dir, file.Name))
		}
	}
	return files
}

// PublishedSessions lists the compressed transcripts behind the published
// figures. They are in the folder "long", beside the corpus.
func PublishedSessions(tb testing.TB) []string {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join(Corpus(tb), "..", corpus.Long, "*", "*", "*.jsonl.zst"))
	if len(files) == 0 {
		Missing(tb, "the long sessions (see docs/corpus.md)")
	}
	return files
}
