package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func postgresServer(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv("UNELIDE_TEST_POSTGRES")
	if server == "" {
		Missing(tb, "a PostgreSQL server (set UNELIDE_TEST_POSTGRES to what `.ci/postgres start` prints)")
	}
	return server
}

// Postgres gives the URL of an empty schema on the server in
// $UNELIDE_TEST_POSTGRES. The schema is dropped when the test ends.
func Postgres(tb testing.TB) string {
	tb.Helper()
	server := postgresServer(tb)
	location, err := url.Parse(server)
	if err != nil {
		tb.Fatal("UNELIDE_TEST_POSTGRES is not a URL")
	}
	run := func(sql string) {
		ctx := context.Background()
		conn, err := pgconn.Connect(ctx, server)
		if err == nil {
			err = errors.Join(conn.Exec(ctx, sql).Close(), conn.Close(ctx))
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text())
	run("CREATE SCHEMA " + schema)
	tb.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// PostgresServer is a server that one test has to itself.
type PostgresServer struct {
	URL string
	tb  testing.TB
	dir string
}

// PrivatePostgres starts a server that lasts until the test ends. Like
// [Postgres], it needs $UNELIDE_TEST_POSTGRES to be set.
func PrivatePostgres(tb testing.TB) *PostgresServer {
	tb.Helper()
	postgresServer(tb)
	// The server may run as another user, who cannot enter tb.TempDir.
	s := &PostgresServer{tb: tb, dir: filepath.Join(os.TempDir(), "unelide-postgres-"+rand.Text())}
	tb.Cleanup(func() { s.run("stop") })
	s.URL = s.run("start")
	if s.URL == "" {
		tb.FailNow()
	}
	return s
}

// Crash ends the server without warning. Any goroutine may call it.
func (s *PostgresServer) Crash() { s.run("crash") }

// Restart crashes the server if it is running, and waits until it answers at
// the same URL again. Any goroutine may call it.
func (s *PostgresServer) Restart() { s.run("restart") }

func (s *PostgresServer) run(action string) string {
	var complaint strings.Builder
	script := exec.Command(filepath.Join(Root(), ".ci", "postgres"), action, s.dir)
	script.Stderr = &complaint
	out, err := script.Output()
	if err != nil {
		s.tb.Errorf(".ci/postgres %s: %v\n%s", action, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}
