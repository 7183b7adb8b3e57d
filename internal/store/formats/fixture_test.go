package formats

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/unelide/unelide/internal/testing/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is the folder of one format. testdata/README.md describes its files.
type fixture struct {
	dir string

	Owner, Token, Revoked string
	Purged, Expired       erased // the owner's, and the local user's
	Indexed, Staged       string

	// Only 1/library has these.
	Shown []string            // its pin, handle and note
	Units map[string][]string // the paths of each owner's
}

type erased struct {
	Session, Text, Word string
}

func loadFixture(t *testing.T, format int) fixture {
	t.Helper()
	return loadFolder(t, strconv.Itoa(format))
}

func loadFolder(t *testing.T, name string) fixture {
	t.Helper()
	f := fixture{dir: filepath.Join("testdata", name)}
	facts, err := os.ReadFile(filepath.Join(f.dir, "facts.json"))
	if err != nil {
		t.Fatalf("format %s needs a fixture (see docs/format.md): %v", name, err)
	}
	must(t, json.Unmarshal(facts, &f))
	return f
}

func (f fixture) file(t *testing.T, name string) []byte {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(f.dir, name+".gz"))
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	return data
}

// A database is one of the two that a store can be in. Stores are named by location.
type database struct {
	name   string
	empty  func(testing.TB) string
	load   func(t *testing.T, f fixture, location string)
	tables func(t *testing.T, location string) []string
}

var databases = []database{{
	name:  "sqlite",
	empty: func(tb testing.TB) string { return filepath.Join(tb.TempDir(), "store.db") },
	load: func(t *testing.T, f fixture, path string) {
		must(t, os.WriteFile(path, f.file(t, "store.db"), 0o600))
	},
	tables: sqliteTables,
}, {
	name:  "postgres",
	empty: testenv.Postgres,
	load: func(t *testing.T, f fixture, url string) {
		must(t, connect(t, url).PgConn().Exec(t.Context(), string(f.file(t, "postgres.sql"))).Close())
	},
	tables: postgresTables,
}}

func (d database) copyOf(t *testing.T, f fixture) string {
	location := d.empty(t)
	d.load(t, f, location)
	return location
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// A program is this version's binary, with a store that came from a fixture.
type program struct {
	fixture
	binary, store string
}

func (p program) run(t *testing.T, stdin []byte, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(p.binary, append(args, "--store", p.store)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("unelide %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

func (p program) export(t *testing.T) []byte { return p.run(t, nil, "export", "--all", "--raw") }
