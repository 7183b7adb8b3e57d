package engine_test

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
)

func TestNotesWrittenFromOutsideAtOnceAreAllKept(t *testing.T) {
	e, tr := open(t, newStorePath(t)), parse(t, history(1, 2))
	if _, err := e.Ingest(t.Context(), "", tr); err != nil {
		t.Fatal(err)
	}
	reader := func() recall.Reader { return e.WithNotes(e.Reader(store.Scope{Sessions: []string{tr.Session.ID}})) }
	// Each reads the notes before either has written.
	writers := map[string]recall.Reader{"heron": reader(), "walrus": reader()}
	for _, r := range writers {
		if _, err := r.Notes(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for text, r := range writers {
		if err := r.KeepNote(t.Context(), []byte(`{"name":"plan","append":true,"text":"`+text+`"}`)); err != nil {
			t.Fatal(err)
		}
	}
	got, err := reader().Call(t.Context(), "notes_read", []byte(`{"name":"plan"}`))
	if err != nil || !strings.Contains(got, "heron") || !strings.Contains(got, "walrus") {
		t.Errorf("got %q and error %v, want both lines", got, err)
	}
}
