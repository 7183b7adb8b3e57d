package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/unelide/unelide/internal/testing/corpus"
)

func TestFetchKeepsOnlyWhatMatchesItsChecksum(t *testing.T) {
	const text = "{\"role\":\"user\"}\n"
	published := fstest.MapFS{
		"owner/repo/c0ffee/good.jsonl":    {Data: []byte(text)},
		"owner/repo/c0ffee/changed.jsonl": {Data: []byte("{}\n")},
	}
	server := httptest.NewServer(http.FileServerFS(published))
	defer server.Close()
	file := func(set, name, path string) corpus.File {
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		return corpus.File{Set: set, Name: name, Repository: "owner/repo", Commit: "c0ffee", Path: path, SHA256: sum}
	}
	good := []corpus.File{file(corpus.Mixed, "pi/a.jsonl", "good.jsonl"), file(corpus.Long, "codex/b.jsonl.zst", "good.jsonl")}
	bad := []corpus.File{file(corpus.Mixed, "pi/gone.jsonl", "gone.jsonl"), file(corpus.Mixed, "pi/changed.jsonl", "changed.jsonl")}

	dir := t.TempDir()
	err := fetchAll(server.URL, dir, append(bad, good...), io.Discard)
	for _, want := range []string{"gone.jsonl answered 404", "changed.jsonl has the SHA-256"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	if kept, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*")); len(kept) != len(good) {
		t.Errorf("kept %q, want only the good files", kept)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "corpus", "pi", "a.jsonl")); string(got) != text {
		t.Errorf("got %q, want %q", got, text)
	}
	packed, _ := os.ReadFile(filepath.Join(dir, "long", "codex", "b.jsonl.zst"))
	if got, err := zstd.DecodeTo(nil, packed); string(got) != text {
		t.Errorf("unpacked %q with error %v, want %q", got, err, text)
	}

	server.Close()
	if err := fetchAll(server.URL, dir, good, io.Discard); err != nil {
		t.Errorf("a second run gave %v, want it to need no server", err)
	}
}
