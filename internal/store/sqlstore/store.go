// Package sqlstore keeps the log in an SQL database. It is written once, and
// runs on SQLite and PostgreSQL through a [Dialect]. docs/format.md describes
// what is stored.
//
// # SQL that runs on both
//
//   - Parameters are ? or ?N. One takes its type from the column that it is
//     compared with or stored in, so write no "SELECT ?", "? IS NULL" or
//     "nullif(?, 0)": decide in Go, with optional, nonzero and nonempty.
//   - "x IN LIST(?)" takes a []int64.
//   - Text columns hold any bytes, so they are BYTEA in PostgreSQL. Compare and
//     sort them, but apply no LIKE, lower or JSON function.
//   - Flags are TRUE and FALSE, never 1 and 0. Write CASE and not iif, ON CONFLICT
//     and not REPLACE or OR IGNORE, and no max or min of two values.
//   - CROSS JOIN, which fixes SQLite's order, takes its condition in WHERE.
//     Subqueries in FROM have a name, and ORDER BY says where nulls go.
//   - A failed statement ends the transaction. Exec may report its failure only
//     at the next query or the commit, and RETURNING counts rows.
//   - A query's rows may all be held in memory, so page a large one by its key.
//     Its visitor may run other statements.
//   - A read sees one snapshot. A write sees others' commits, except to what it
//     has locked, so it takes the narrowest of writeSession, writeOwner and
//     write that covers what it relies on. Deleting bodies takes writeOwner.
//   - Both schema.sql files have the same tables and columns, apart from the
//     search index.
package sqlstore

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/unelide/unelide/internal/store"
)

// Store is a [store.Store] in an SQL database.
type Store struct {
	db      Dialect
	imports atomic.Int32 // in progress
	older   atomic.Bool  // the store has an earlier format, until the first write

	// These are nil unless Open started a rebuild of the search index.
	stopReindex  context.CancelFunc
	reindexEnded chan struct{}
}

var _ store.Store = (*Store)(nil)

// conn is a connection inside a transaction.
type conn struct {
	Conn
	recent []unpackedBlock // the last used first
}

// Open creates the tables if need be. The store closes db, also if
// Open fails.
func Open(ctx context.Context, db Dialect) (*Store, error) {
	s := &Store{db: db}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close waits for the calls in progress.
func (s *Store) Close() error {
	if s.stopReindex != nil {
		s.stopReindex()
		<-s.reindexEnded
	}
	return s.db.Close()
}

// read gives use one snapshot of the store.
func (s *Store) read(ctx context.Context, use func(*conn) error) error {
	return s.db.Read(ctx, func(c Conn) error { return use(&conn{Conn: c}) })
}

// write commits all that change does, or nothing. It keeps out every other writer.
func (s *Store) write(ctx context.Context, change func(*conn) error) error {
	return s.writeUnder(ctx, Lock{Store: true}, change)
}

// writeOwner is write that keeps out only the writers of one owner.
func (s *Store) writeOwner(ctx context.Context, owner string, change func(*conn) error) error {
	return s.writeUnder(ctx, Lock{Owner: owner}, change)
}

func (s *Store) writeUnder(ctx context.Context, lock Lock, change func(*conn) error) error {
	if s.older.Load() {
		if err := s.upgrade(ctx); err != nil {
			return err
		}
	}
	return s.db.Write(ctx, lock, func(open Conn) error {
		c := &conn{Conn: open}
		// A newer program may have upgraded the store since it was opened.
		if _, err := c.format(); err != nil {
			return err
		}
		return change(c)
	})
}

// number gives the result of a query for one integer, or 0 if there is none.
func (c *conn) number(sql string, args ...any) (int64, error) { return Number(c, sql, args...) }
