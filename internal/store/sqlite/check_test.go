package sqlite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkedStore has events 1 to 7 in session "a", and so bodies 1 to 7: four
// messages, bookkeeping, and a second branch of one entry with two events.
func checkedStore(t *testing.T) (*Store, []transcript.Event) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	succeed(t, err)
	t.Cleanup(func() { s.Close() })
	staging(s, 0)
	entries := storetest.Chain("a", append(storetest.Messages("private first words", "private second words", "private third words", "private fourth words"),
		transcript.Event{Kind: transcript.Other, Text: "private bookkeeping"})...)
	branch := &transcript.Entry{Role: transcript.Assistant, Events: storetest.Messages("private left", "private right")}
	branch.Seal("a", entries[0].ID)
	entries = append(entries, branch)
	_, err = s.Append(t.Context(), transcript.Session{ID: "a", Leaf: entries[3].ID}, entries)
	succeed(t, err)
	_, err = s.AddRecords(t.Context(), "", "a", []transcript.Record{{
		Anchor: entries[3].ID, Kind: transcript.FoldRecord, Text: "private index",
		Detail: transcript.Detail{Fold: &transcript.Fold{First: entries[1].ID, Last: entries[2].ID}},
	}})
	succeed(t, err)
	succeed(t, s.AddRequest(t.Context(), "", "a", transcript.Request{Prompt: "private prompt"}))
	events := []transcript.Event{{}}
	for _, e := range entries {
		events = append(events, e.Events...)
	}
	return s, events
}

func damageOf(t *testing.T, s *Store) []store.Damage {
	t.Helper()
	found, err := s.Check(t.Context())
	succeed(t, err)
	if text := fmt.Sprint(found.Damage); strings.Contains(text, "private") {
		t.Errorf("the report holds conversation text: %s", text)
	}
	return found.Damage
}

func TestCheckNamesEachKindOfDamage(t *testing.T) {
	body := func(n int) int { return 1<<sqlstore.OwnerShift + n }
	const nowhere = `x'0123456789abcdef0123456789abcdef'`
	fold := func(field string, event int) string {
		return fmt.Sprintf(`UPDATE records SET detail = json_set(detail, '$.fold.%s', (SELECT lower(hex(id)) FROM events WHERE number = %d))`, field, event)
	}
	for name, test := range map[string]struct {
		sql     string
		part    store.Part
		event   int // whose ref is named
		problem string
	}{
		"changed text":     {fmt.Sprint(`UPDATE bodies SET packed = x'00' || 'private sec0nd words' WHERE number = `, body(2)), store.PartBody, 2, "hash"},
		"broken frame":     {fmt.Sprint(`UPDATE bodies SET packed = x'0102' WHERE number = `, body(2)), store.PartBody, 2, "cannot be read"},
		"lost body":        {fmt.Sprint(`DELETE FROM bodies WHERE number = `, body(3)), store.PartBody, 3, "missing"},
		"changed prompt":   {fmt.Sprint(`UPDATE bodies SET size = 1 WHERE number = `, body(8)), store.PartBody, 0, "prompt"},
		"envelope":         {`UPDATE entries SET envelope = envelope || 'x' WHERE number = 2`, store.PartEnvelope, 2, "does not fit"},
		"digest":           {`UPDATE entries SET digest = zeroblob(32) WHERE number = 2`, store.PartEntry, 2, "its id"},
		"event id":         {`UPDATE events SET id = unhex(substr(hex(id), 1, 24) || '00000000') WHERE number = 7`, store.PartEvent, 7, "its id"},
		"ref":              {`UPDATE events SET ref = 'private words' WHERE number = 2`, store.PartEvent, 2, "its ref"},
		"lost parent":      {`DELETE FROM entries WHERE number = 2`, store.PartEntry, 3, "its parent"},
		"lost event":       {`DELETE FROM events WHERE number = 7`, store.PartEntry, 6, "1 of its 2"},
		"misfiled event":   {`UPDATE events SET session = 9 WHERE number = 2`, store.PartEvent, 2, "filed"},
		"erased with text": {`UPDATE events SET erased = 'purged' WHERE number = 2`, store.PartEvent, 2, "still has"},
		"leaf":             {`UPDATE sessions SET leaf = ` + nowhere, store.PartSession, 0, "its leaf"},
		"lost session":     {`DELETE FROM sessions`, store.PartDatabase, 0, "session is missing"},
		"lost key":         {`DELETE FROM meta WHERE name = 'key'`, store.PartDatabase, 0, "key"},
		"anchor":           {`UPDATE records SET anchor = ` + nowhere, store.PartRecord, -1, "anchor"},
		"record's text":    {`UPDATE records SET packed = x'07'`, store.PartRecord, 4, "cannot be read"},
		"record's details": {`UPDATE records SET detail = '{private'`, store.PartRecord, 4, "details"},
		"fold off path":    {fold("last", 6), store.PartRecord, 4, "not on its anchor's path"},
		"fold backwards":   {fold("last", 1), store.PartRecord, 4, "ends before"},
		"event count":      {`UPDATE sessions SET events = 1`, store.PartCounts, 0, "should be 6, 0 and 1"},
		"fold count":       {`UPDATE sessions SET folds = 0, tool_calls = 3`, store.PartCounts, 0, "should be 6, 0 and 1"},
		"not indexed":      {fmt.Sprint(`DELETE FROM search WHERE rowid = `, body(2)), store.PartSearch, 2, "does not find"},
		"other terms":      {fmt.Sprint(`UPDATE search SET terms = 'else' WHERE rowid = `, body(2)), store.PartSearch, 2, "does not find"},
		"unmarked body":    {fmt.Sprint(`UPDATE bodies SET in_search = 0 WHERE number = `, body(2)), store.PartSearch, 2, "not in"},
		"unmarked event":   {`UPDATE events SET searchable = 0 WHERE number = 2`, store.PartSearch, 2, "marked"},
		"indexed in vain":  {fmt.Sprintf(`INSERT INTO search (rowid, terms) VALUES (%d, 'private')`, body(5)), store.PartSearch, 0, "no searchable event"},
		"staged in vain":   {fmt.Sprintf(`INSERT INTO staged VALUES (%d, 'private ')`, body(5)), store.PartSearch, 0, "no searchable event"},
		"broken index":     {`UPDATE search_data SET block = x'ffffffffffffffff' WHERE id > 10`, store.PartSearch, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, events := checkedStore(t)
			if got := damageOf(t, s); len(got) > 0 {
				t.Fatalf("a sound store has damage %+v", got)
			}
			succeed(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error { return c.Exec(test.sql) }))
			named := func(d store.Damage) bool {
				return d.Part == test.part && strings.Contains(d.Problem, test.problem) &&
					(test.event < 0 || d.Ref == events[test.event].Ref) && (test.event == 0 || d.Session == "a")
			}
			if got := damageOf(t, s); !slices.ContainsFunc(got, named) {
				t.Errorf("got %+v, want %s of event %d with %q", got, test.part, test.event, test.problem)
			}
			succeed(t, s.Repair(t.Context()))
			got := damageOf(t, s)
			if test.part.Derived() && len(got) > 0 || !test.part.Derived() && !slices.ContainsFunc(got, named) {
				t.Errorf("after a repair got %+v, want only what is derived to be mended", got)
			}
		})
	}
}

func TestCheckCarriesOnPastADamagedPage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	s, err := Open(t.Context(), path)
	succeed(t, err)
	var lost transcript.Ref
	for _, session := range []string{"a", "b"} {
		var texts []string
		for i := range 300 {
			texts = append(texts, fmt.Sprintf("private text %s-%03d.", session, i))
		}
		entries := storetest.Chain(session, storetest.Messages(texts...)...)
		// A few at a time stay out of blocks, and can be found in the file.
		for few := range slices.Chunk(entries, 15) {
			_, err = s.Append(t.Context(), transcript.Session{ID: session}, few)
			succeed(t, err)
		}
		if session == "a" {
			lost = entries[150].Events[0].Ref
		}
	}
	succeed(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error { return c.Exec(`UPDATE sessions SET folds = 1 WHERE id = 'b'`) }))
	succeed(t, s.Close())
	file, err := os.ReadFile(path)
	succeed(t, err)
	page := bytes.Index(file, []byte("text a-150.")) / pageBytes * pageBytes
	clear(file[page : page+pageBytes])
	succeed(t, os.WriteFile(path, file, 0o600))

	s, err = Open(t.Context(), path)
	succeed(t, err)
	defer s.Close()
	got := damageOf(t, s)
	for _, want := range []store.Damage{{Part: store.PartDatabase}, {Part: store.PartBody, Session: "a", Ref: lost}, {Part: store.PartCounts, Session: "b"}} {
		if !slices.ContainsFunc(got, func(d store.Damage) bool { d.Problem = ""; return d == want }) {
			t.Errorf("got %+v, want %+v among them", got, want)
		}
	}
}
