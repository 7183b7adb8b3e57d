package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// An upgrade is an import into a store of format 1, which packs its texts in blocks.
type upgrade struct {
	program
	database
	transcript string
}

func TestUpgradeFromFormat1(t *testing.T) {
	f, binary := loadFolder(t, "1/library"), testenv.Binary(t)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // no settings file
	var messages []map[string]string
	for i, text := range storetest.Many("the upgrade") {
		messages = append(messages, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	request, err := json.Marshal(map[string]any{"model": "gpt-5", "messages": messages})
	must(t, err)
	transcript := filepath.Join(t.TempDir(), "request.json")
	must(t, os.WriteFile(transcript, request, 0o600))

	inside := map[string]func(upgrade, *testing.T){"sqlite": upgrade.cutTheLog, "postgres": upgrade.killBetweenStatements}
	for _, d := range databases {
		u := upgrade{program{fixture: f, binary: binary}, d, transcript}
		t.Run(d.name+"/whole", u.keepsWhatTheLibraryWrote)
		t.Run(d.name+"/killed inside", func(t *testing.T) { inside[d.name](u, t) })
		t.Run(d.name+"/killed at any time", u.killAtAnyTime)
	}
}

func (u upgrade) onCopy(t *testing.T) upgrade {
	u.store = u.copyOf(t, u.fixture)
	return u
}

func (u upgrade) start(t *testing.T) (kill func()) {
	cmd := exec.Command(u.binary, "import", u.transcript, "--store", u.store)
	must(t, cmd.Start())
	return func() {
		_ = cmd.Process.Kill() // It may have ended.
		_ = cmd.Wait()
	}
}

// finish carries on from any point, and fails if anything old or new is missing.
func (u upgrade) finish(t *testing.T) {
	t.Helper()
	u.run(t, nil, "import", u.transcript)
	u.run(t, nil, "check")
	u.exportHasEveryRow(t, u.name+".jsonl")
	e, err := engine.OpenExisting(t.Context(), u.store)
	must(t, err)
	defer e.Close()
	for owner, want := range u.Units {
		units, err := e.Store().Units(t.Context(), owner)
		must(t, err)
		var got []string
		for _, unit := range units {
			if unit.Path != u.transcript && unit.Stamp.Size > 0 && len(unit.Digest) > 0 {
				got = append(got, unit.Path)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("owner %q has the units %q, want %q", owner, got, want)
		}
	}
	export := u.export(t)
	for _, text := range storetest.Many("the upgrade") {
		if !bytes.Contains(export, []byte(text)) {
			t.Fatalf("the store lacks %q", text)
		}
	}
}

func (u upgrade) keepsWhatTheLibraryWrote(t *testing.T) {
	u = u.onCopy(t)
	u.finish(t)
	if got, want := u.tables(t, u.store), u.tables(t, u.copyOf(t, loadFixture(t, sqlstore.Format))); len(without(got, want))+len(without(want, got)) > 0 {
		t.Errorf("got the tables %q, want %q", got, want)
	}
	u.onlyTheLiveTokenWorks(t)
	u.erasedTextStaysAway(t)

	store, err := unelide.Open(t.Context(), u.store)
	must(t, err)
	defer store.Close()
	session, err := store.Session(t.Context(), "host", unelide.Chat, unelide.Options{Budget: 4000, Mode: unelide.ModeNotes})
	must(t, err)
	view, err := session.View(t.Context(), nil)
	must(t, err)
	for _, text := range u.Shown {
		if !bytes.Contains(view.Body, []byte(text)) {
			t.Errorf("the view lacks %q", text)
		}
	}
}

// killAtAnyTime spreads its kills over the time that one upgrade took.
func (u upgrade) killAtAnyTime(t *testing.T) {
	timed, start := u.onCopy(t), time.Now()
	timed.run(t, nil, "import", u.transcript)
	span, kills := time.Since(start), testenv.Scale(2, 8)
	for i := range kills {
		u := u.onCopy(t)
		kill := u.start(t)
		time.Sleep(span * time.Duration(i+1) / time.Duration(kills+1))
		kill()
		u.finish(t)
	}
}

// cutTheLog makes what a kill leaves: the file as it was, and a start of its
// write-ahead log. The first few pages of that are the upgrade's own.
func (u upgrade) cutTheLog(t *testing.T) {
	const headerBytes, frameBytes = 32, 24 + 4096
	whole := u.onCopy(t)
	// An open reader keeps the log from being copied into the file and emptied.
	reader, err := sqlite3.Open(whole.store)
	must(t, err)
	defer reader.Close()
	must(t, reader.Exec(`BEGIN; SELECT count(*) FROM events`))
	whole.run(t, nil, "import", u.transcript)
	log, err := os.ReadFile(whole.store + "-wal")
	must(t, err)

	frames, formats := (len(log)-headerBytes)/frameBytes, map[string]bool{}
	for _, n := range []int{1, 2, 3, 4, frames / 2, frames - 1} {
		u := u.onCopy(t)
		must(t, os.WriteFile(u.store+"-wal", log[:headerBytes+n*frameBytes+frameBytes/2], 0o600))
		formats[sqliteColumn(t, u.store, `PRAGMA user_version`)[0]] = true
		u.finish(t)
	}
	if !formats["1"] || !formats[strconv.Itoa(sqlstore.Format)] {
		t.Errorf("the cuts left the formats %v, want some on each side of the upgrade", formats)
	}
}

// killBetweenStatements holds the upgrade up once it has made its table.
func (u upgrade) killBetweenStatements(t *testing.T) {
	u = u.onCopy(t)
	db := connect(t, u.store)
	holds := func(condition string) (yes bool) {
		must(t, db.QueryRow(t.Context(), fmt.Sprint("SELECT ", condition)).Scan(&yes))
		return yes
	}
	must(t, db.PgConn().Exec(t.Context(), `BEGIN; LOCK unelide IN SHARE MODE`).Close())
	kill := u.start(t)
	defer kill()
	const waiting = `EXISTS (SELECT FROM pg_locks WHERE relation = 'unelide'::regclass AND NOT granted)`
	for deadline := time.Now().Add(2 * time.Minute); !holds(waiting); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the upgrade never came to set the format")
		}
	}
	kill()
	// The second lock waits until the server has ended the upgrade's transaction.
	must(t, db.PgConn().Exec(t.Context(), `COMMIT; BEGIN; LOCK unelide IN SHARE MODE; COMMIT`).Close())
	if !holds(`format = 1 AND to_regclass('blocks') IS NULL FROM unelide`) {
		t.Error("the killed upgrade left a part of itself")
	}
	u.finish(t)
}
