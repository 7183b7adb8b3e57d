package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/corpus"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func count(entries []*transcript.Entry, kind transcript.Kind) (n int) {
	for _, e := range entries {
		for _, ev := range e.Events {
			if ev.Kind == kind {
				n++
			}
		}
	}
	return n
}

func TestCorpusMatchesItsManifest(t *testing.T) {
	dir := testenv.Corpus(t)
	formats := map[string]string{"claude-code": "claude-code", "codex": "codex", "pi": "pi", "openai-chat": "chat"}
	for _, name := range []string{"kimi", "dsh", "qwen-code", "gemini-cli", "copilot-cli"} {
		formats[name] = name
	}
	unitCalls := map[string]int{}
	defer checkCorpusUnits(t, dir, unitCalls)
	for _, file := range corpus.Files(corpus.Mixed) {
		name, format, calls := file.Name, formats[file.Format], file.Calls
		switch {
		case name == "copilot-cli/jazzyalex-agent-sessions/small.jsonl":
			calls += 2 // the manifest counts calls that started, and two more were only requested
		case strings.HasSuffix(name, ".meta.json"):
			format = ""
		case slices.Contains(unitFormats, file.Format):
			unitCalls[filepath.Join(dir, name)] = calls
			continue
		}
		t.Run(name, func(t *testing.T) {
			data := readFile(t, filepath.Join(dir, name))
			got, err := Read(name, bytes.NewReader(data))
			if format == "" {
				if !errors.Is(err, ErrNotRecognised) {
					t.Fatalf("error = %v, want %v", err, ErrNotRecognised)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			checkLaws(t, got)
			if got.Session.Source.Format != format {
				t.Errorf("format = %q, want %q", got.Session.Source.Format, format)
			}
			if n := count(allEntries(got), transcript.Call); n != calls {
				t.Errorf("%d calls, want %d", n, calls)
			}
			if on, all := count(got.Path, transcript.Result), count(got.Entries, transcript.Result); on != all {
				t.Errorf("%d results on the path, want all %d", on, all)
			}
			if i := interruptedCall(got.Path); i > 0 {
				t.Errorf("path entry %d comes between a call and its result, want none", i)
			}
			if got.Client {
				checkNothingLost(t, got, data)
				checkPrefix(t, name, got, data[:len(data)/2])
			}
		})
	}
}

// interruptedCall finds the user's entry that parts a call from its result, or gives 0.
func interruptedCall(path []*transcript.Entry) int {
	calls, spoke := map[transcript.ID]int{}, 0
	for i, e := range path {
		for _, ev := range e.Events {
			switch {
			case ev.Kind == transcript.Call:
				calls[ev.ID] = i
			case ev.Kind == transcript.Result && !ev.Call.IsZero() && calls[ev.Call] < spoke:
				return spoke
			case ev.Origin == transcript.Typed:
				spoke = i
			}
		}
	}
	return 0
}

// BenchmarkRead has encoding/json's check of the same lines as its yardstick.
func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"claude-code", "codex", "pi"} {
		var files [][]byte
		var size int64
		for _, path := range testenv.Transcripts(b, format) {
			files = append(files, readFile(b, path))
			size += int64(len(files[len(files)-1]))
		}
		run := func(name string, do func([]byte) error) {
			b.Run(format+"/"+name, func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					for _, data := range files {
						if err := do(data); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
		run("read", func(data []byte) error {
			_, err := Read(format, bytes.NewReader(data))
			return err
		})
		run("json.Valid", func(data []byte) error {
			for line := range bytes.Lines(data) {
				json.Valid(line)
			}
			return nil
		})
	}
}
