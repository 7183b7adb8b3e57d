// Package postgres keeps the log in PostgreSQL, where any number of processes
// can share it. docs/format.md describes it.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const (
	maxConns    = 16
	connectWait = 10 * time.Second
	finishWait  = 30 * time.Second // for a commit or a rollback

	// A store that has been reached is given so long to come back.
	restartWait = 5 * time.Second
	retryPause  = 100 * time.Millisecond
)

// Every statement is written for an index, but a plan that is made while a table
// is small would go on scanning it. No statement runs long enough to repay jit.
const configure = `SET enable_seqscan = off; SET jit = off; SET client_encoding = 'UTF8';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

var (
	errURL      = errors.New("the store's URL is not valid; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in the password percent-encoded, and check its options")
	errEncoding = errors.New("the database's encoding must be UTF8")
)

// database is the [sqlstore.Dialect] of one schema.
type database struct {
	pool    *pgxpool.Pool
	name    string // without credentials
	reached atomic.Bool
	created atomic.Bool // the tables are known to be there
	standby atomic.Bool
	lost    atomic.Pointer[time.Time] // when the server went away, until a call succeeds
}

// IsURL reports whether location names a PostgreSQL store.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// parse gives none of pgx's errors, which quote the URL.
func parse(location string) (*pgxpool.Config, error) {
	// Part of such a password would be read as the host or database, and shown.
	_, rest, _ := strings.Cut(location, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, errURL
	}
	config, err := pgxpool.ParseConfig(location)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the store's URL names a file that cannot be read: %w", file)
	} else if err != nil {
		return nil, errURL
	}
	return config, applyLibpqOptions(&config.ConnConfig.Config)
}

// Open opens the store in the first schema of the URL's search path. It creates
// the tables if need be, but not the database.
func Open(ctx context.Context, location string) (*sqlstore.Store, error) {
	db, err := newDatabase(ctx, location)
	if err != nil {
		return nil, err
	}
	return sqlstore.Open(ctx, db)
}

// Size gives the bytes that a store's schema takes, or 0 if there is no store
// yet. It changes nothing.
func Size(ctx context.Context, location string) (bytes int64, err error) {
	db, err := newDatabase(ctx, location)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.Read(ctx, func(c sqlstore.Conn) error {
		format, err := c.Format()
		if err == nil && format > 0 {
			bytes, err = sqlstore.Number(c, `SELECT sum(pg_total_relation_size(t.oid))`+ownTables)
		}
		return err
	})
	return bytes, err
}

func newDatabase(ctx context.Context, location string) (*database, error) {
	config, err := parse(location)
	if err != nil {
		return nil, err
	}
	to := config.ConnConfig
	db := &database{name: "postgres://" + net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))) + "/" + to.Database}
	if !strings.Contains(location, "pool_max_conns=") {
		config.MaxConns = maxConns
	}
	if to.ConnectTimeout == 0 {
		to.ConnectTimeout = connectWait
	}
	config.AfterConnect = db.configure
	db.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, db.explain(ctx, err)
	}
	return db, nil
}

func (db *database) configure(ctx context.Context, c *pgx.Conn) error {
	pg := c.PgConn()
	if encoding := pg.ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return errEncoding
	}
	db.standby.Store(pg.ParameterStatus("in_hot_standby") == "on" || pg.ParameterStatus("default_transaction_read_only") == "on")
	return pg.Exec(ctx, configure).Close()
}

func (db *database) ReadOnly() bool { return db.standby.Load() }

func (db *database) Close() error {
	db.pool.Close()
	return nil
}

// AfterErasure can do nothing: old row versions, the write-ahead log and backups
// are the operator's to clear.
func (db *database) AfterErasure(context.Context) error { return nil }

// AfterReindex can do nothing either.
func (db *database) AfterReindex(context.Context) error { return nil }

func (db *database) Read(ctx context.Context, use func(sqlstore.Conn) error) error {
	return db.transact(ctx, func(c *conn) (again bool, err error) {
		err = c.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		if err == nil {
			err = use(c)
		}
		return !c.answered, err
	})
}

func (db *database) Write(ctx context.Context, lock sqlstore.Lock, change func(sqlstore.Conn) error) error {
	return db.transact(ctx, func(c *conn) (again bool, err error) {
		err = c.begin(lock)
		if err == nil {
			err = change(c)
		}
		if err == nil {
			err = c.flush()
		}
		if err != nil {
			return !c.answered || lock.Session != "", err
		}
		// A commit whose answer is lost may have happened, so it is not repeated.
		return false, c.finish("COMMIT")
	})
}

// transact lends a connection to run. If that is lost, and run says that it can
// safely start again, it waits for the server to come back. The wait counts from
// the start of the outage, so a long one doesn't hold up every call.
func (db *database) transact(ctx context.Context, run func(*conn) (again bool, err error)) error {
	for {
		again, err := db.attempt(ctx, run)
		if err == nil {
			db.lost.Store(nil)
		}
		if err == nil || ctx.Err() != nil || !unreachable(err) {
			return db.explain(ctx, err)
		}
		// The idle connections went the same way.
		db.pool.Reset()
		db.lost.CompareAndSwap(nil, new(time.Now()))
		if lost := db.lost.Load(); !again || !db.reached.Load() || lost != nil && time.Since(*lost) > restartWait {
			return db.explain(ctx, err)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (db *database) attempt(ctx context.Context, run func(*conn) (bool, error)) (again bool, err error) {
	lent, err := db.pool.Acquire(ctx)
	if err != nil {
		return true, err
	}
	defer lent.Release()
	db.reached.Store(true)
	c := &conn{ctx: ctx, db: db, pgx: lent.Conn()}
	again, err = run(c)
	if pg := c.pgx.PgConn(); !pg.IsClosed() && pg.TxStatus() != 'I' {
		_ = c.finish("ROLLBACK") // If it fails, the pool drops the connection.
	}
	return again, err
}

// unreachable reports whether the server went away or is not yet back.
func unreachable(err error) bool {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(pg.Code, "08") || strings.HasPrefix(pg.Code, "57P0")
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// causes words the server's error codes.
var causes = map[string]string{
	"25006": "it is read-only",
	"28P01": "the server refused the user or password",
	"3D000": "there is no such database; create it first",
	"3F000": "no schema of the search path exists; create one first",
	"42501": "the user lacks a privilege",
	"42P07": "the schema holds another program's tables; name an empty one with ?search_path=",
	"53100": "the disk is full; what was stored before is safe",
	"53300": "the server has too many connections",
	"54000": "a session id, name or path is too long to index",
	"55P03": "another process kept it locked for " + lockWait,
	"XX001": "it is damaged",
	"XX002": "it is damaged",
}

// explain names the store, and the cause in a user's words.
func (db *database) explain(ctx context.Context, err error) error {
	cause := ""
	switch pg, fromServer := errors.AsType[*pgconn.PgError](err); {
	case err == nil, sqlstore.IsVerdict(err):
		return err
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return ctx.Err()
	case unreachable(err):
		cause = "the server cannot be reached: "
	case fromServer && causes[pg.Code] != "":
		cause = causes[pg.Code] + ": "
	}
	return fmt.Errorf("store %s: %s%w", db.name, cause, err)
}
