package source

import (
	"bytes"
	"crypto/md5" //nolint:gosec // Kimi names a folder by it
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/unelide/unelide/internal/transcript"
)

func readAs(tb testing.TB, name string, data []byte) *Transcript {
	tb.Helper()
	got, err := Read(name, bytes.NewReader(data))
	if err != nil {
		tb.Fatal(err)
	}
	checkLaws(tb, got)
	return got
}

// checkPiecesJoin checks that entries which share records hold each byte once,
// apart from the layout and the commas between them.
func checkPiecesJoin(tb testing.TB, t *Transcript, data []byte) {
	tb.Helper()
	var joined []byte
	for _, e := range t.Entries {
		joined = append(joined, e.Raw...)
	}
	// An opened list's frame comes before its elements, so order does not count.
	bare := func(text []byte) []byte {
		return slices.DeleteFunc(slices.Sorted(slices.Values(text)), func(c byte) bool { return strings.IndexByte(" \r\n,", c) >= 0 })
	}
	if got, want := bare(joined), bare(data); !bytes.Equal(got, want) {
		tb.Errorf("the entries' %d bytes differ from the file's %d", len(got), len(want))
	}
}

func TestSessionComesFromTheRecordsAndThePath(t *testing.T) {
	const uuid = "0a1b2c3d-0000-4000-8000-000000000001"
	kimi := fmt.Sprintf("/k/%x/%s/", md5.Sum([]byte("/src/shop")), uuid) //nolint:gosec // as above
	for _, tt := range []struct {
		fixture, name string
		want          transcript.Session
		display       int
	}{
		{"dsh", "a.jsonl", transcript.Session{ID: "s1", Parent: "s0", Model: "m1"}, 0},
		{"qwen-code", "a.jsonl", transcript.Session{ID: "s1", Model: "m1", Branch: "main"}, 5},
		{"gemini-cli", "a.jsonl", transcript.Session{ID: "s1", Model: "m1"}, 5},
		{"copilot-cli", "a.jsonl", transcript.Session{ID: "s1", Model: "m1", Repo: "example.com/acme/shop", Branch: "main", Revision: "abc123"}, 5},
		{"kimi", kimi + "wire.jsonl", transcript.Session{ID: uuid}, 5},
		{"kimi", kimi + "subagents/a1/wire.jsonl", transcript.Session{ID: uuid + "/a1", Parent: uuid}, 5},
		{"kimi+code", kimi + "agents/main/wire.jsonl", transcript.Session{ID: uuid, Model: "m1"}, 0},
		{"kimi+code", kimi + "agents/agent-0/wire.jsonl", transcript.Session{ID: uuid + "/agent-0", Parent: uuid, Model: "m1"}, 0},
	} {
		got, want := readAs(t, tt.name, readFile(t, "testdata/"+tt.fixture+".jsonl")), tt.want
		want.Agent, _, _ = strings.Cut(tt.fixture, "+")
		want.Folder = "/src/shop"
		if want.Repo == "" {
			want.Repo = want.Folder
		}
		want.Started, want.Updated = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), time.Date(2026, 1, 2, 4, 0, 0, 0, time.UTC)
		want.Leaf, want.Source = got.Session.Leaf, got.Session.Source
		if !reflect.DeepEqual(got.Session, want) {
			t.Errorf("%s: session = %+v, want %+v", tt.name, got.Session, want)
		}
		display := 0
		for _, e := range got.Entries {
			display += e.Events[0].DisplayChars
		}
		if display != tt.display {
			t.Errorf("%s: %d display characters, want %d", tt.fixture, display, tt.display)
		}
	}
}

func TestFilesWithoutARealIDStayApart(t *testing.T) {
	seen := map[string]string{}
	for _, fixture := range []string{"kimi", "kimi+context", "dsh", "qwen-code", "gemini-cli", "copilot-cli"} {
		data := bytes.ReplaceAll(readFile(t, "testdata/"+fixture+".jsonl"), []byte(`"s1"`), []byte(`"{{sessionId}}"`))
		for _, file := range []string{"a/s/wire.jsonl", "b/s/wire.jsonl", "a/s/context.jsonl", "a/s/context_1.jsonl", "a/s/agents/x/wire.jsonl"} {
			name := fixture + "/" + file
			id := readAs(t, name, data).Session.ID
			if other, taken := seen[id]; taken {
				t.Errorf("%s and %s are both %q, want two ids", name, other, id)
			}
			seen[id] = name
		}
	}
}

func TestInlineSubagentIsASessionUnderItsParent(t *testing.T) {
	for fixture, line := range map[string]string{
		"copilot-cli": `{"type":"assistant.message","id":"e","agentId":"c9","data":{"content":"Found it."}}`,
		"kimi": `{"timestamp":1,"message":{"type":"SubagentEvent","payload":{"task_tool_call_id":"c9",` +
			`"event":{"type":"ContentPart","payload":{"type":"text","text":"Found it."}}}}}`,
	} {
		got := mustRead(t, string(readFile(t, "testdata/"+fixture+".jsonl"))+line)
		checkPath(t, got, string(readFile(t, "testdata/"+fixture+".path")))
		if len(got.Subagents) != 1 {
			t.Fatalf("%s: %d sub-agents, want 1", fixture, len(got.Subagents))
		}
		checkPath(t, got.Subagents[0], "assistant: Found it.\n")
		if sub, id := got.Subagents[0].Session, got.Session.ID; sub.Parent != id || sub.ID != id+"/agent-c9" {
			t.Errorf("%s: sub-agent %q under %q, want agent-c9 under %q", fixture, sub.ID, sub.Parent, id)
		}
	}
}

func TestRewrittenGeminiDocumentKeepsItsIDs(t *testing.T) {
	const messages = `{"id":"1","type":"user","content":"Go"},{"id":"2","type":"gemini","toolCalls":[{"id":"c","name":"glob","status":"success"}]}`
	document := func(updated, list string) string {
		return pretty(`{"sessionId":"s1","projectHash":"h","lastUpdated":"` + updated + `","messages":[` + list + `]}`)
	}
	text := document("later", messages+`,{"id":"3","type":"gemini","content":"Done."}`)
	before, after := mustRead(t, document("earlier", messages)), mustRead(t, text)
	checkPath(t, after, "typed: Go\ncall glob: \nresult glob ok: \nassistant: Done.\n")
	checkNothingLost(t, after, []byte(text))
	if got, want := ids(after.Path[:3]), ids(before.Path); !slices.Equal(got, want) {
		t.Errorf("ids = %v, want %v", got, want)
	}
	start, _, _ := strings.Cut(text, "Done.")
	cut := mustRead(t, start)
	if got, want := ids(cut.Path), ids(before.Path); !slices.Equal(got, want) || len(cut.Problems) != 1 {
		t.Errorf("cut off: ids %v and problems %v, want %v and one", got, cut.Problems, want)
	}
}

func compress(tb testing.TB, frames ...[]byte) (data []byte) {
	tb.Helper()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		tb.Fatal(err)
	}
	for _, frame := range frames {
		data = encoder.EncodeAll(frame, data)
	}
	return data
}

func TestZstdFramesReadAsOneFile(t *testing.T) {
	noise := make([]byte, 3*chunkBytes/2) // so that the input is long enough to be probed
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text := fmt.Appendf(readFile(t, "testdata/dsh.jsonl"), `{"type":"turn/end","data":"%x"}`+"\n", noise)
	lines := slices.Collect(bytes.Lines(text))
	data, want := compress(t, lines...), ids(mustRead(t, string(text)).Entries)
	got := readAs(t, "session.jsonl.zstd", data)
	if !slices.Equal(ids(got.Entries), want) || len(got.Problems) > 0 || got.Session.Source.Offset != int64(len(data)) {
		t.Errorf("%d entries, problems %v and offset %d, want those of the plain file, none and %d",
			len(got.Entries), got.Problems, got.Session.Source.Offset, len(data))
	}
	cut := readAs(t, "session.jsonl.zstd", data[:len(compress(t, lines[:2]...))+9])
	if !slices.Equal(ids(cut.Entries), want[:2]) || len(cut.Problems) != 1 || cut.Problems[0].Line != 3 {
		t.Errorf("cut in a frame: %d entries and problems %v, want 2 and one on line 3", len(cut.Entries), cut.Problems)
	}
}

func TestZstdExpansionIsBounded(t *testing.T) {
	frame := compress(t, bytes.Repeat([]byte(`{"type":"turn/end"}`+"\n"), 1<<16))
	if _, err := Read("session.jsonl.zstd", bytes.NewReader(bytes.Repeat(frame, 1000))); !errors.Is(err, ErrLimit) {
		t.Errorf("error = %v, want %v", err, ErrLimit)
	}
}
