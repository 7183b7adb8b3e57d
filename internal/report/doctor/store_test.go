package doctor

import (
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

func TestAPostgresStoreIsExaminedAndNotCreated(t *testing.T) {
	location := testenv.Postgres(t)
	m := newMachine(t)
	t.Setenv("UNELIDE_STORE", location)
	for range 2 {
		if got := m.examine("").Setup.Store; got.State != Missing {
			t.Fatalf("got %+v, want no store", got)
		}
	}
	m.send("s", hello)
	if r := m.examine("s"); r.Setup.Store.State != Readable || r.Setup.Store.Bytes == 0 || r.Retention == nil {
		t.Errorf("got %+v and %+v, want a readable store with a size, and the session", r.Setup.Store, r.Retention)
	}
}

func TestAMistypedConnectionStringIsAFindingAndIsNotShown(t *testing.T) {
	for _, location := range []string{"postgres:/me:hunter2@db/x", "host=db password=hunter2", "mysql://me:hunter2@db/x"} {
		m := newMachine(t)
		t.Setenv("UNELIDE_STORE", location)
		r := m.examine("")
		if text := r.Text(time.Now(), false); !has(r.Findings, "unreadable-store") || strings.Contains(text, "hunter2") {
			t.Errorf("%s: want a finding and no password, got:\n%s", location, text)
		}
	}
}

func TestTheReportPointsToAFullCheck(t *testing.T) {
	m := newMachine(t)
	m.send("s", hello)
	if text := m.examine("s").Text(time.Now(), false); !strings.Contains(text, "`unelide check`") {
		t.Errorf("want `unelide check` in:\n%s", text)
	}
}

func TestTheDefaultIsAForkOnlyIfItsParentIsNotStored(t *testing.T) {
	m := newMachine(t)
	e, err := engine.Open(t.Context(), "")
	m.check(err)
	defer e.Close()
	for i, s := range []transcript.Session{{ID: "fork", Parent: "elsewhere"}, {ID: "sub", Parent: "fork"}} {
		s.Folder, s.Updated = m.home, time.Now().Add(time.Duration(i)*time.Hour)
		_, err := e.Ingest(t.Context(), "", &source.Transcript{Session: s})
		m.check(err)
	}
	if h := m.examine("").History; h == nil || h.Session != "fork" {
		t.Errorf("got %+v, want the session fork", h)
	}
}
