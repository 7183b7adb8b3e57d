package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/store/storetest"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/transcript"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, location string) *sqlstore.Store {
	tb.Helper()
	s, err := Open(tb.Context(), location)
	must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

func say(ctx context.Context, s store.Store, session string, texts ...string) error {
	_, err := s.Append(ctx, transcript.Session{ID: session}, storetest.Chain(session, storetest.Messages(texts...)...))
	return err
}

func run(t *testing.T, location, sql string) {
	t.Helper()
	c, err := pgconn.Connect(t.Context(), location)
	must(t, err)
	must(t, errors.Join(c.Exec(t.Context(), sql).Close(), c.Close(t.Context())))
}

var wantMatches, wantError = storetest.WantMatches, storetest.WantError

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, testenv.Postgres(t)) })
}

func TestSchemasHaveTheSameColumns(t *testing.T) {
	columnsOf := func(path string) (columns []string) {
		sql, err := os.ReadFile(path)
		must(t, err)
		for _, table := range regexp.MustCompile(`(?ms)^CREATE TABLE (\w+) \($(.*?)^\)`).FindAllStringSubmatch(string(sql), -1) {
			for _, column := range regexp.MustCompile(`(?m)^  ([a-z_]+) `).FindAllStringSubmatch(table[2], -1) {
				if table[1] != "search" && table[1] != "staged" {
					columns = append(columns, table[1]+"."+column[1])
				}
			}
		}
		return columns
	}
	if got, want := columnsOf("schema.sql"), columnsOf("../sqlite/schema.sql"); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("PostgreSQL has\n%v\nand SQLite has\n%v", got, want)
	}
}

func TestTranslateNumbersParametersAsSQLiteDoes(t *testing.T) {
	got := translate(`a = ? AND b = '?' AND c IN LIST(?4) AND d = ?1 AND e IN LIST(?)`)
	if want := `a = $1 AND b = '?' AND c = ANY ($4) AND d = $1 AND e = ANY ($5)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorsNeverHoldThePassword(t *testing.T) {
	const secret = "zq" + "hunter"
	server, err := url.Parse(testenv.Postgres(t))
	must(t, err)
	at := "@" + server.Host + "/postgres"
	for location, want := range map[string]string{
		"postgres://unelide:" + secret + at:                                        "refused the user or password",
		"postgresql://unelide" + at + "?password=" + secret:                        "refused the user or password",
		"postgres://unelide:" + secret + at + "?sslmode=sometimes":                 "not valid",
		"postgres://unelide:" + secret + at + "?sslrootcert=/missing.pem":          "/missing.pem",
		"postgres://unelide:" + secret + "%zz" + at:                                "not valid",
		"postgres://" + server.Host + "/" + secret + at:                            "percent-encoded",
		"postgres://unelide:a@" + secret + at:                                      "percent-encoded",
		"postgres://unelide:" + secret + "#" + at:                                  "percent-encoded",
		"postgres://unelide:" + secret + "@" + server.Hostname() + ":port/unelide": "not valid",
	} {
		_, err := Open(t.Context(), location)
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	location := testenv.Postgres(t)
	_, err := Open(t.Context(), strings.Replace(location, "search_path=", "search_path=absent", 1))
	wantError(t, err, "no schema of the search path exists")
	_, err = Open(t.Context(), location+"&dbname=absent")
	wantError(t, err, "no such database")

	run(t, location, "CREATE TABLE sessions (theirs int)")
	_, err = Open(t.Context(), location)
	wantError(t, err, "another program's tables")
	if size, err := Size(t.Context(), location); size != 0 || err != nil {
		t.Errorf("got a size of %d and error %v, want no store", size, err)
	}
	run(t, location, "DROP TABLE sessions")

	s := open(t, location)
	must(t, say(t.Context(), s, "s", "hello"))
	readOnly := open(t, location+"&default_transaction_read_only=on")
	wantMatches(t, readOnly, "hello", 1)
	wantError(t, say(t.Context(), readOnly, "s", "more"), "it is read-only")

	run(t, location, "UPDATE unelide SET format = 7")
	wantError(t, say(t.Context(), s, "s", "more"), "format 7")
	_, err = Open(t.Context(), location)
	wantError(t, err, "format 7")
}

func TestOlderIndexIsRebuilt(t *testing.T) {
	location := testenv.Postgres(t)
	s := open(t, location)
	must(t, say(t.Context(), s, "s", "hello"))
	run(t, location, "DELETE FROM search; UPDATE meta SET value = '0' WHERE name = 'terms'")
	wantMatches(t, s, "hello", 0)
	must(t, open(t, location).Reindex(t.Context(), func() { t.Log("rebuilding") }))
	wantMatches(t, s, "hello", 1)
	must(t, s.Reindex(t.Context(), func() { t.Error("the index was rebuilt twice") }))
}

func TestStatisticsHoldNoText(t *testing.T) {
	location := testenv.Postgres(t)
	must(t, say(t.Context(), open(t, location), "s", storetest.Many("statistics")...))
	run(t, location, `ANALYZE blocks, bodies, entries, search; DO $$ DECLARE sampled TEXT; BEGIN
		SELECT string_agg(attname, ', ') INTO sampled FROM pg_stats
			WHERE schemaname = current_schema AND attname IN ('packed', 'envelope', 'terms');
		ASSERT sampled IS NULL, 'got statistics of ' || sampled || ', want none';
	END $$`)
}
