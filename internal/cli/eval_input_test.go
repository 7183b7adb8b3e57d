package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/report/eval"
)

func replayed(t *testing.T, paths ...string) eval.Report {
	t.Helper()
	return printedJSON[eval.Report](t, append([]string{"eval"}, paths...)...)
}

func TestEvalJoinsASessionThatSpansFiles(t *testing.T) {
	whole := filepath.Join("..", "source", "testdata", "openhands.jsonl")
	text, err := os.ReadFile(whole)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	var parts []string
	for line := range strings.Lines(string(text)) {
		part := filepath.Join(folder, "events", fmt.Sprintf("event-%05d-ab.json", len(parts)))
		if err := errors.Join(os.MkdirAll(filepath.Dir(part), 0o700), os.WriteFile(part, []byte(line), 0o600)); err != nil {
			t.Fatal(err)
		}
		parts = append(parts, part)
	}
	want := replayed(t, whole)
	for _, paths := range [][]string{{folder}, parts[2:3], parts} {
		got := replayed(t, paths...)
		if len(got.Sessions) != 1 || got.Requests != want.Requests || got.Of(eval.Full).PeakTokens != want.Of(eval.Full).PeakTokens {
			t.Errorf("%q: got %+v, want %+v", paths, got, want)
		}
	}
}

func TestEvalTakesADatabasesSessionsAndOnlyTheNewestUnasked(t *testing.T) {
	const sessions = recentSessions + 5
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(variable, home)
	}
	path := filepath.Join(home, "opencode", "opencode.db")
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	db, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	script := `CREATE TABLE session(id, project_id, parent_id, directory, revert, time_created);
		CREATE TABLE message(id, session_id, time_created, data);
		CREATE TABLE part(id, message_id, data);`
	for n := range sessions + 1 {
		created := 1750000000000 + int64(n)*1000
		script += fmt.Sprintf("INSERT INTO session VALUES('ses_%d', 'p', NULL, '/srv/app', NULL, %d);", n, created)
		roles := []string{"user", "assistant"}
		if n == sessions {
			roles = roles[:1] // not answered yet, which must not stop the others
		}
		for i, role := range roles {
			script += fmt.Sprintf(`INSERT INTO message VALUES('msg_%[1]d_%[2]d', 'ses_%[1]d', %[3]d, '{"role":%[4]q,"time":{"created":%[3]d}}');
				INSERT INTO part VALUES('prt_%[1]d_%[2]d', 'msg_%[1]d_%[2]d', '{"type":"text","text":"Hello"}');`, n, i, created+int64(i), role)
		}
	}
	if err := errors.Join(db.Exec(script), db.Close()); err != nil {
		t.Fatal(err)
	}
	if got := replayed(t, path).Sessions; len(got) != sessions {
		t.Errorf("got %d sessions of a named database, want %d", len(got), sessions)
	}
	got := replayed(t).Sessions
	if len(got) != recentSessions {
		t.Fatalf("got %d recent sessions, want %d", len(got), recentSessions)
	}
	for i, s := range got {
		if want := fmt.Sprintf("opencode.db#ses_%d", sessions-1-i); !strings.HasSuffix(s.Name, want) {
			t.Errorf("session %d is %s, want %s", i, s.Name, want)
		}
	}
}
