package recall

import (
	"crypto/sha256"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/transcript"
)

const secret = "ghp_" + "q7Rw2LxT9vKd4NbZ8mYc1HsF6gJp3AeU5oWi"

func newReader(t *testing.T) Reader {
	t.Helper()
	s, err := sqlite.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return Reader{Store: s, Scope: store.Scope{All: true}}
}

// add stores one event in a session.
func add(t *testing.T, r Reader, session transcript.Session, role transcript.Role, event transcript.Event) transcript.Event {
	t.Helper()
	e := &transcript.Entry{Role: role, Events: []transcript.Event{event}, Raw: []byte(event.Text), Digest: sha256.Sum256([]byte(event.Text))}
	e.Seal(session.ID, transcript.ID{})
	if _, err := r.Store.Append(t.Context(), session, []*transcript.Entry{e}); err != nil {
		t.Fatal(err)
	}
	return e.Events[0]
}

// addResult stores a result in the session "s" and gives its ref.
func addResult(t *testing.T, r Reader, text string) string {
	t.Helper()
	event := transcript.Event{Kind: transcript.Result, Tool: "Bash", Text: text}
	return string(add(t, r, transcript.Session{ID: "s"}, transcript.Tool, event).Ref)
}
