package engine_test

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
)

func TestNotesWrittenFromOutsideAreKeptOnceAndSearchable(t *testing.T) {
	e, tr := open(t, newStorePath(t)), parse(t, history(1, 2))
	ingest := func() {
		if _, err := e.Ingest(t.Context(), "", tr); err != nil {
			t.Fatal(err)
		}
	}
	want := func(tool, arguments, part string) {
		t.Helper()
		got, err := e.WithNotes(e.Reader(store.Scope{Sessions: []string{tr.Session.ID}})).Call(t.Context(), tool, []byte(arguments))
		if err != nil || !strings.Contains(got, part) {
			t.Fatalf("%s gave %q and error %v, want %q in it", tool, got, err, part)
		}
	}
	ingest()
	want("notes_write", `{"name":"plan","text":"heron"}`, "version 1")
	want("mcp__unelide__notes_write", `{"name":"plan","text":"walrus","append":true}`, "version 2")
	want("history_search", `{"query":"heron"}`, "notes_write")

	// The client's own copy of the second call arrives.
	tr = parse(t, append(history(1, 2), `{"role":"assistant","tool_calls":[{"id":"n","function":{"name":"notes_write",`+
		`"arguments":"{\"append\":true,\"name\":\"plan\",\"text\":\"walrus\"}"}}]}`...))
	ingest()
	want("notes_read", `{"name":"plan"}`, "\nheron\nwalrus\n```")
}
