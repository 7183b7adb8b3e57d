package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/transcript"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func tempPath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "store.db") }

func open(tb testing.TB, path string) *Store {
	tb.Helper()
	s, err := Open(tb.Context(), path)
	must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

func say(tb testing.TB, s *Store, session string, texts ...string) error {
	_, err := s.Append(tb.Context(), transcript.Session{ID: session}, storetest.Chain(session, storetest.Messages(texts...)...))
	return err
}

func run(t *testing.T, s *Store, sql string) {
	t.Helper()
	must(t, s.db.withConn(t.Context(), func(c *conn) error { return c.db.Exec(sql) }))
}

var wantMatches, wantError = storetest.WantMatches, storetest.WantError

func contents(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	must(tb, err)
	return data
}

// prose makes text whose words are as uneven in frequency as real ones.
func prose(seed uint64, size int) string {
	words := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.2, 2, 50000)
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "word%d ", words.Uint64())
	}
	return string(text)
}

func TestFile(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, tempPath(t)) })
}

// The suite's texts are short, so by default all of them stay staged.
func TestFileWithTermsInBothPlaces(t *testing.T) {
	for _, bytes := range []int{0, 3 * stagedRowBytes} {
		storetest.Run(t, func(t *testing.T) store.Store { return staging(open(t, tempPath(t)), bytes) })
	}
}

func staging(s *Store, bytes int) *Store {
	s.db.stageBytes = bytes
	for _, c := range s.db.idle {
		c.stageBytes = bytes
	}
	return s
}

func TestStagingChangesNoSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("red red red green greenHouse parseHTTPReply parse reply a/b.go 東京 c0ffee12 c0ff ...")
	text := func(most int) string {
		var picked []string
		for range 1 + random.IntN(most) {
			picked = append(picked, words[random.IntN(len(words))])
		}
		return strings.Join(picked, " ")
	}
	var stores []*Store
	for _, bytes := range []int{0, 5_000, 1 << 30} {
		stores = append(stores, staging(open(t, tempPath(t)), bytes))
	}
	for i := range 300 {
		session, said := fmt.Sprint(i%3), text(60)
		for _, s := range stores {
			must(t, say(t, s, session, said))
		}
	}
	for range 300 {
		query := store.Query{Text: []string{text(3), `"` + text(4) + `"`, text(2) + " absent", "gree"}[random.IntN(4)], Limit: 40}
		scope := store.Scope{All: random.IntN(2) == 0, Sessions: []string{"1"}}
		want, err := stores[0].Search(t.Context(), scope, query)
		must(t, err)
		for _, s := range stores[1:] {
			got, err := s.Search(t.Context(), scope, query)
			must(t, err)
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("staging %d bytes changes the matches of %q: got %d, want %d", s.db.stageBytes, query.Text, got.Total, want.Total)
			}
		}
	}
}

func TestMemory(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		s, err := Memory(t.Context())
		must(t, err)
		return s
	})
}

func TestFilesArePrivateAtAnyPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and no ? in names")
	}
	t.Chdir(t.TempDir())
	const path = "file:new folder/a?mode=ro#%20 é.db"
	for range 2 {
		s := open(t, path)
		must(t, say(t, s, "s", "hello"))
		for _, name := range []string{filepath.Dir(path), path, path + "-wal", path + "-shm", path + queueSuffix} {
			info, err := os.Stat(name)
			must(t, err)
			if mode := info.Mode().Perm(); mode&0o077 != 0 {
				t.Errorf("%s has mode %v, want the owner alone", name, mode)
			}
		}
		must(t, s.Close())
		must(t, errors.Join(os.Remove(path+"-wal"), os.Remove(path+"-shm")))
	}
}

func TestStoresCreatedAtOnceAreOne(t *testing.T) {
	for range 10 {
		path := tempPath(t)
		var creators sync.WaitGroup
		for i := range 6 {
			creators.Go(func() {
				s, err := Open(t.Context(), path)
				if err == nil {
					err = errors.Join(say(t, s, fmt.Sprint(i), fmt.Sprint("hello ", i)), s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		creators.Wait()
		wantMatches(t, open(t, path), "hello", 6)
	}
}

// Another process sees this state for a moment, and a kill can leave it for good.
func TestAStoreWhoseFirstPageIsNotYetWrittenOpens(t *testing.T) {
	begun, path := tempPath(t), tempPath(t)
	db, err := sqlite3.Open(begun)
	must(t, err)
	defer db.Close()
	must(t, db.Exec("PRAGMA synchronous = OFF; BEGIN; PRAGMA application_id = 1"))
	must(t, os.WriteFile(path+"-journal", contents(t, begun+"-journal"), 0o600))
	must(t, os.WriteFile(path, make([]byte, pageBytes), 0o600))

	s := open(t, path)
	must(t, say(t, s, "s", "hello"))
	wantMatches(t, s, "hello", 1)
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	text, zeros, database := tempPath(t), tempPath(t), tempPath(t)
	must(t, os.WriteFile(text, []byte("{}\n"), 0o600))
	must(t, os.WriteFile(zeros, make([]byte, 2*pageBytes), 0o600))
	db, err := sqlite3.Open(database)
	must(t, err)
	must(t, errors.Join(db.Exec("CREATE TABLE theirs (x)"), db.Close()))
	for _, path := range []string{text, zeros, database} {
		before := contents(t, path)
		_, err := Open(t.Context(), path)
		wantError(t, err, path+": this file is not an Unelide store")
		if beside, _ := filepath.Glob(path + "-*"); len(beside) > 0 || !bytes.Equal(contents(t, path), before) {
			t.Errorf("%s was changed, or files were left beside it: %v", path, beside)
		}
	}
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	run(t, s, "PRAGMA user_version = 7")
	wantError(t, say(t, s, "s", "hello"), "format 7")
	_, err := Open(t.Context(), path)
	wantError(t, err, "format 7")
}

func TestFailedWriteIsClearAndDamagesNothing(t *testing.T) {
	for _, c := range []struct{ fault, repair, want string }{
		{"PRAGMA max_page_count = 1", "PRAGMA max_page_count = 1000000", "the disk is full"},
		{"PRAGMA query_only = ON", "PRAGMA query_only = OFF", "it is read-only"},
	} {
		s := open(t, tempPath(t))
		must(t, say(t, s, "s", "before"))
		run(t, s, c.fault)
		wantError(t, say(t, s, "s", "after", prose(1, 1<<18)), c.want)
		wantMatches(t, s, "before", 1)
		wantMatches(t, s, `"after"`, 0) // Unquoted it would be respelt, through a temporary table that query_only forbids.
		run(t, s, c.repair)
		must(t, say(t, s, "s", "after"))
		wantMatches(t, s, "after", 1)
	}
}

func TestReadOnlyStoreCanBeSearched(t *testing.T) {
	path := tempPath(t)
	writable := open(t, path)
	must(t, errors.Join(say(t, writable, "s", "hello"), writable.Close()))
	// Root ignores modes, so the test sets what Open would find.
	db := newDatabase(path, 1)
	db.readOnly = true
	s, err := db.start(t.Context())
	must(t, err)
	defer s.Close()
	wantMatches(t, s, "hello", 1)
	wantMatches(t, s, "hlelo", 1)
	wantError(t, say(t, s, "s", "more"), "it is read-only")
}

func TestReadersDoNotWaitForTheWriter(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	must(t, say(t, s, "s", "hello"))
	must(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error {
		err := c.Exec("DELETE FROM events")
		wantMatches(t, s, "hello", 1)
		wantMatches(t, open(t, path), "hello", 1)
		return err
	}))
}

func TestOlderIndexIsRebuiltAndOverwritten(t *testing.T) {
	const leak = "zqleakedzq"
	for i, version := range []string{"redactor", "terms"} {
		path := tempPath(t)
		s := staging(open(t, path), i*defaultStageBytes)
		must(t, say(t, s, "s", "hello"))
		must(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error {
			return errors.Join(c.ClearIndex(), c.Index(1<<sqlstore.OwnerShift+1, []byte(leak+" ")),
				c.Exec("UPDATE meta SET value = 0 WHERE name = ?", version))
		}))
		wantMatches(t, s, leak, 1)
		must(t, s.Close())

		s = open(t, path)
		must(t, s.Reindex(t.Context(), func() {}))
		wantMatches(t, s, "hello", 1)
		if bytes.Contains(append(contents(t, path), contents(t, path+"-wal")...), []byte(leak)) {
			t.Errorf("the old index is still in the files after a new %s version", version)
		}
	}
}

func TestErasedEventsSayWhy(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, say(t, s, "s", "hello"))
	ref := storetest.Chain("s", storetest.Messages("hello")...)[0].Events[0].Ref
	for _, want := range []error{transcript.ErrPurged, transcript.ErrExpired} {
		run(t, s, fmt.Sprintf("UPDATE events SET erased = '%v'", want))
		if _, err := s.Event(t.Context(), store.Scope{All: true}, ref); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		wantMatches(t, s, "hello", 0)
	}
}

func TestRepeatedOutputIsStoredOnce(t *testing.T) {
	output := prose(1, 200_000)
	size := func(repeats int) int {
		path := tempPath(t)
		s := open(t, path)
		for i := range repeats {
			must(t, say(t, s, fmt.Sprint(i), output))
		}
		must(t, s.Close())
		return len(contents(t, path))
	}
	if once, often := size(1), size(30); often > once+5*pageBytes {
		t.Errorf("30 copies take %d bytes, want about the %d of one", often, once)
	}
}

func TestWriteAheadLogStaysBounded(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	fill := func(c sqlstore.Conn) error { return c.Exec("REPLACE INTO meta VALUES ('filler', randomblob(1 << 20))") }
	grow := func(megabytes int) int {
		for range megabytes {
			must(t, s.db.Write(t.Context(), sqlstore.Lock{}, fill))
			s.db.checkpointing.Lock()
			s.db.checkpointing.Unlock() //nolint:staticcheck // It only waits.
		}
		return len(contents(t, path+"-wal"))
	}
	// A reader's snapshot holds the log back for as long as it lasts.
	must(t, s.db.Read(t.Context(), func(c sqlstore.Conn) error {
		_, err := sqlstore.Number(c, "SELECT count(*) FROM owners")
		grow(12)
		return err
	}))
	if got, limit := grow(6), 2*checkpointPages*pageBytes; got > limit {
		t.Errorf("the log has %d bytes after the reader left, want at most %d", got, limit)
	}
	// Writes without a pause can keep a checkpoint from ever catching up.
	for range 100 {
		must(t, s.db.Write(t.Context(), sqlstore.Lock{}, fill))
		if info, err := os.Stat(path + "-wal"); err != nil || info.Size() > (truncateWALPages+checkpointPages)*pageBytes {
			t.Fatalf("got a log of %d bytes and error %v, want it emptied near %d", info.Size(), err, truncateWALPages*pageBytes)
		}
	}
}

func TestTheWriterKeepsItsConnection(t *testing.T) {
	s := open(t, tempPath(t))
	writer := func() (used sqlstore.Conn) {
		must(t, s.db.Write(t.Context(), sqlstore.Lock{}, func(c sqlstore.Conn) error { used = c; return nil }))
		return used
	}
	first := writer()
	must(t, s.db.lend(t.Context(), toCheckpoint, func(c *conn) error {
		if c == first || writer() != first {
			t.Error("a checkpoint took the writer's connection")
		}
		return nil
	}))
	if writer() != first {
		t.Error("the writer took the connection that was returned last")
	}
}
