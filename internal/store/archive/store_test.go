package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/postgres"
	"github.com/unelide/unelide/internal/store/sqlite"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

const regretted = "a text that should never have been sent"

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t testing.TB) store.Store { return openFile(t, filepath.Join(t.TempDir(), "store.db")) }

func openFile(t testing.TB, path string) store.Store {
	s := must(sqlite.Open(t.Context(), path))
	t.Cleanup(func() { s.Close() })
	return s
}

func newPostgres(t testing.TB) store.Store {
	s := must(postgres.Open(t.Context(), testenv.Postgres(t)))
	t.Cleanup(func() { s.Close() })
	return s
}

var databases = map[string]func(testing.TB) store.Store{"sqlite": newFile, "postgres": newPostgres}

func chain(session string, texts ...string) []*transcript.Entry {
	return storetest.Chain(session, storetest.Messages(texts...)...)
}

func say(t testing.TB, s store.Store, owner, session string, texts ...string) []*transcript.Entry {
	t.Helper()
	entries := chain(session, texts...)
	_, err := s.Append(t.Context(), transcript.Session{Owner: owner, ID: session, Leaf: entries[len(texts)-1].ID}, entries)
	ok(t, err)
	return entries
}

func lastRef(session string, texts ...string) transcript.Ref {
	return chain(session, texts...)[len(texts)-1].Events[0].Ref
}

// team fills s with one of everything that a store can hold.
func team(t testing.TB, s store.Store) store.Store {
	ctx, at := t.Context(), time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	say(t, s, "", "local", "hello "+secret)
	ok(t, s.Expire(ctx, "", "local", at.AddDate(100, 0, 0)))

	live := say(t, s, "ann", "live", "first", regretted, "third")
	must(s.AddRecords(ctx, "ann", "live", []transcript.Record{{
		Anchor: live[2].ID, Kind: transcript.FoldRecord, Text: regretted,
		Detail: transcript.Detail{Fold: &transcript.Fold{First: live[0].ID, Last: live[1].ID}},
	}}))
	ok(t, s.AddRequest(ctx, "ann", "live", transcript.Request{Leaf: live[2].ID, Prompt: "shared with a prompt", Time: at}))
	must(s.PurgeEvent(ctx, "ann", live[1].Events[0].Ref))
	say(t, s, "ann", "gone", "shared with a prompt")
	must(s.PurgeSession(ctx, "ann", "gone"))

	old := say(t, s, "bob", "old", "kept", regretted)
	must(s.Append(ctx, transcript.Session{Owner: "bob", ID: "reader"},
		storetest.Chain("reader", transcript.Event{Kind: transcript.Result, Text: "recalled " + string(old[0].Events[0].Ref)})))
	must(s.PurgeEvent(ctx, "bob", old[1].Events[0].Ref))
	ok(t, s.Expire(ctx, "bob", "old", at))
	must(s.Collect(ctx, store.Retention{Now: at.Add(time.Hour)}))

	ok(t, s.AddToken(ctx, store.Token{Hash: store.TokenHash{1}, Owner: "ann", Name: "laptop", Created: at}))
	ok(t, s.AddToken(ctx, store.Token{Hash: store.TokenHash{2}, Owner: "cy", Name: "lost", Created: at, Revoked: at}))
	return s
}

func exportStore(t testing.TB, s store.Store) string {
	t.Helper()
	var b bytes.Buffer
	ok(t, ExportStore(t.Context(), &b, s))
	return b.String()
}

func move(t *testing.T, export string, into store.Store) Result {
	t.Helper()
	result, err := Import(t.Context(), into, Target{Whole: true}, "copy", strings.NewReader(export))
	ok(t, err)
	return result
}

func wantSound(t *testing.T, s store.Store) {
	t.Helper()
	found, err := s.Check(t.Context())
	if err != nil || len(found.Damage) > 0 {
		t.Errorf("check: got %+v and %v, want a sound store", found.Damage, err)
	}
}

func wantExport(t *testing.T, s store.Store, want string) {
	t.Helper()
	got := strings.Split(exportStore(t, s), "\n")
	for i, line := range strings.Split(want, "\n") {
		if got[i] != line {
			t.Fatalf("line %d of the export is\n%s\nwant\n%s", i+1, got[i], line)
		}
	}
}

func wantErasuresHold(t *testing.T, s store.Store) {
	t.Helper()
	ctx := t.Context()
	answer := storetest.Chain("reader", transcript.Event{Kind: transcript.Result, Text: "recalled " + string(lastRef("old", "kept"))})
	for _, want := range []struct {
		owner string
		ref   transcript.Ref
		err   error
	}{
		{"ann", lastRef("live", "first"), nil},
		{"bob", lastRef("live", "first"), transcript.ErrNotFound},
		{"ann", lastRef("live", "first", regretted), transcript.ErrPurged},
		{"ann", lastRef("gone", "shared with a prompt"), transcript.ErrPurged},
		{"bob", lastRef("old", "kept"), transcript.ErrExpired},
		{"bob", lastRef("old", "kept", regretted), transcript.ErrPurged},
		{"bob", answer[0].Events[0].Ref, transcript.ErrExpired},
	} {
		if _, err := s.Event(ctx, store.Scope{Owner: want.owner, All: true}, want.ref); !errors.Is(err, want.err) {
			t.Errorf("%s reads %s: got %v, want %v", want.owner, want.ref, err, want.err)
		}
	}
	// Under another parent the text is a new event, which only a tombstone stops.
	must(s.Import(ctx, "ann", []store.Log{
		{Session: transcript.Session{ID: "live"}, Entries: chain("live", "another start", regretted)},
		{Session: transcript.Session{ID: "gone"}, Entries: chain("gone", regretted)},
	}, nil))
	if got := exportStore(t, s); strings.Contains(got, regretted) || !strings.Contains(got, "another start") {
		t.Errorf("after a new import got\n%s\nwant the new text and not the purged one", got)
	}
}

func TestAWholeStoreMovesThereAndBack(t *testing.T) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			there, back, source := open(t), newFile(t), team(t, newFile(t))
			want := exportStore(t, source)
			if got, want := *move(t, want, there).Moved, (Moved{Owners: 4, Tokens: 2, Tombstones: strings.Count(want, `{"tombstone"`)}); got != want {
				t.Errorf("moved %+v, want %+v", got, want)
			}
			move(t, want, there)
			move(t, exportStore(t, there), back)
			for _, s := range []store.Store{source, there, back} {
				wantSound(t, s)
				ok(t, s.Repair(t.Context()))
				wantSound(t, s)
				wantExport(t, s, want)
				wantErasuresHold(t, s)
			}
		})
	}
}

func TestLengthenedRefsSurviveInAnyOrder(t *testing.T) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			source, to := newFile(t), open(t)
			// The session that is copied first has the longer ref.
			say(t, source, "", "a", "start")
			for i, session := range []string{"b", "a"} {
				e := chain(session, "collides")[0]
				e.ID = transcript.ID{1, 15: byte(i)}
				e.Events[0].ID = e.ID
				must(source.Append(t.Context(), transcript.Session{ID: session}, []*transcript.Entry{e}))
			}
			want := exportStore(t, source)
			if long := (transcript.ID{1, 15: 1}).Ref(1); !strings.Contains(want, string(long)) {
				t.Fatalf("the source has no ref %s", long)
			}
			move(t, want, to)
			wantExport(t, to, want)
		})
	}
}

func TestAnInterruptedMoveCarriesOn(t *testing.T) {
	want := exportStore(t, team(t, newStore(t)))
	lines := strings.SplitAfter(want, "\n")
	for n := 1; n < len(lines)-1; n++ {
		to := newStore(t)
		if _, err := load(t, to, strings.Join(lines[:n], "")); err == nil {
			t.Fatalf("%d lines passed for a whole export", n)
		}
		wantSound(t, to)
		move(t, want, to)
		wantExport(t, to, want)
	}
}

func TestAStoreInUseKeepsItsKeyAndTakesNoLiveToken(t *testing.T) {
	ctx, to := t.Context(), newFile(t)
	must(to.PurgeEvent(ctx, "ann", say(t, to, "ann", "mine", regretted)[0].Events[0].Ref))
	key := must(to.Key(ctx))
	if got := move(t, exportStore(t, team(t, newFile(t))), to).Moved; !got.Merged || got.TokensLeft != 1 {
		t.Errorf("moved %+v, want a merge that leaves one token", got)
	}
	if _, err := to.Token(ctx, store.TokenHash{1}); !errors.Is(err, transcript.ErrNotFound) || !bytes.Equal(must(to.Key(ctx)), key) {
		t.Errorf("the token gives %v, want it unknown and the key unchanged", err)
	}
	say(t, to, "ann", "mine", "again", regretted)
	wantErasuresHold(t, to)
	wantSound(t, to)
}

func TestAnOldCopyBringsBackNothingErased(t *testing.T) {
	s := newFile(t)
	say(t, s, "ann", "gone", regretted)
	say(t, s, "ann", "live", "first", regretted)
	old := exportStore(t, s)
	must(s.PurgeSession(t.Context(), "ann", "gone"))
	must(s.PurgeEvent(t.Context(), "ann", lastRef("live", "first", regretted)))
	want := exportStore(t, s)
	if got := move(t, old, s).Sessions; len(got) != 2 || !got[0].ErasedHere || got[1].ErasedHere {
		t.Errorf("imported %+v, want the first of two sessions to be skipped", got)
	}
	wantExport(t, s, want)
}

func TestOnlyAWholeStoreNamesOwners(t *testing.T) {
	ctx, source := t.Context(), team(t, newFile(t))
	single := export(t, source, true)
	for _, field := range []string{`"key"`, `"hash"`, `"tombstone"`, `"owner"`} {
		if strings.Contains(single, field) {
			t.Errorf("a session's export has %s", field)
		}
	}
	for name, test := range map[string]struct {
		export string
		whole  bool
		owners string
	}{
		"field":  {strings.Replace(single, `{"session":{`, `{"session":{"owner":"ann",`, 1), true, "[me]"},
		"line":   {strings.Replace(single, "\n", "\n"+`{"owner":{"name":"ann"}}`+"\n", 1), true, "[]"},
		"header": {exportStore(t, source), false, "[]"},
	} {
		to := newStore(t)
		_, err := Import(ctx, to, Target{Owner: "me", Whole: test.whole}, "copy", strings.NewReader(test.export))
		if got := fmt.Sprint(must(to.Owners(ctx))); got != test.owners || (err == nil) != (got == "[me]") {
			t.Errorf("owner in a %s: got owners %s and %v, want %s", name, got, err, test.owners)
		}
	}
}

func TestBackupIsAPrivateCopyAndReplacesNothing(t *testing.T) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			source, folder := team(t, open(t)), t.TempDir()
			dest := filepath.Join(folder, "copy ?'.db")
			ok(t, Backup(t.Context(), source, dest))
			if mode := must(os.Stat(dest)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("mode %v, want 0600", mode)
			}
			if err := Backup(t.Context(), newFile(t), dest); !errors.Is(err, fs.ErrExist) {
				t.Errorf("a second backup gave %v, want a refusal", err)
			}
			want := exportStore(t, source)
			ok(t, source.Close())
			if err := Backup(t.Context(), source, dest+"2"); err == nil || len(must(os.ReadDir(folder))) != 1 {
				t.Errorf("a failing backup gave %v and left %v, want an error and no new file", err, must(os.ReadDir(folder)))
			}
			copied := openFile(t, dest)
			wantSound(t, copied)
			wantExport(t, copied, want)
		})
	}
}

func TestBackupAndCheckSeeOneMomentOfABusyStore(t *testing.T) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			ctx, s := t.Context(), open(t)
			// Each commit adds one event to both sessions.
			grow := func(i int) error {
				var logs []store.Log
				for _, id := range []string{"a", "b"} {
					logs = append(logs, store.Log{Session: transcript.Session{ID: id}, Entries: chain(id, fmt.Sprint("text ", i))})
				}
				_, err := s.Import(ctx, "", logs, nil)
				return err
			}
			ok(t, grow(0))
			var writer sync.WaitGroup
			var stop atomic.Bool
			defer writer.Wait()
			defer stop.Store(true)
			writer.Go(func() {
				for i := 1; i < 500 && !stop.Load(); i++ {
					if err := grow(i); err != nil {
						t.Error(err)
					}
				}
			})
			for range 3 {
				wantSound(t, s)
				dest := filepath.Join(t.TempDir(), "copy.db")
				ok(t, Backup(ctx, s, dest))
				copied := openFile(t, dest)
				wantSound(t, copied)
				if got := must(copied.Sessions(ctx, "")); len(got) != 2 || got[0].Events != got[1].Events {
					t.Errorf("the copy has %+v, want two sessions of one size", got)
				}
			}
		})
	}
}
