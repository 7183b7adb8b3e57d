// Package sqlite keeps the log in one SQLite file. docs/format.md describes it.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const (
	maxConns = 8
	busyWait = 30 * time.Second

	longWrite  = 100 * time.Millisecond
	longestGap = 50 * time.Millisecond
)

var errClosed = errors.New("it is closed")

// Store is a store in SQLite.
type Store struct {
	*sqlstore.Store
	db *database
}

// database is the [sqlstore.Dialect] of one file.
type database struct {
	path       string // empty in memory
	readOnly   bool
	stageBytes int

	slots  chan struct{} // one for each connection in use
	writer chan struct{} // queues this process's writers, which is fairer than polling the file's lock
	resume time.Time     // when the next may start; guarded by writer
	queue  *flock.Flock  // of all processes' writers, or nil if there can be no others; guarded by writer

	checkpointing sync.Mutex

	mu     sync.Mutex
	idle   []*conn
	warm   *conn // wrote last; a commit empties the cache of every other
	closed bool
}

func (s *database) ReadOnly() bool { return s.readOnly }

// Close waits for the calls in progress.
func (s *database) Close() error {
	s.mu.Lock()
	already := s.closed
	s.closed = true
	s.mu.Unlock()
	if already {
		return nil
	}
	for range cap(s.slots) {
		s.slots <- struct{}{}
	}
	var err error
	for _, c := range s.idle {
		err = errors.Join(err, c.close())
	}
	s.idle = nil
	for range cap(s.slots) {
		<-s.slots
	}
	return s.explain(context.Background(), err)
}

func acquire(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withConn lends a connection. It opens one only when none is idle, so a short
// command pays for one.
func (s *database) withConn(ctx context.Context, use func(*conn) error) error {
	return s.lend(ctx, toAnyone, use)
}

// A borrower decides which of the idle connections is lent.
type borrower int

const (
	toAnyone     borrower = iota // the last one returned
	toWriter                     // the warm one, if that is idle
	toCheckpoint                 // never the warm one, which the next write is about to want
)

func (s *database) lend(ctx context.Context, to borrower, use func(*conn) error) error {
	if err := acquire(ctx, s.slots); err != nil {
		return err
	}
	defer func() { <-s.slots }()
	c, err := s.take(to)
	if err != nil {
		return s.explain(ctx, err)
	}
	c.db.SetInterrupt(ctx)
	err = use(c)
	c.db.SetInterrupt(context.Background())
	if !c.db.GetAutocommit() {
		if failed := c.Exec("ROLLBACK"); failed != nil {
			return s.explain(ctx, errors.Join(err, failed, c.close()))
		}
	}
	s.mu.Lock()
	s.idle = append(s.idle, c)
	if to == toWriter {
		s.warm = c
	}
	s.mu.Unlock()
	return s.explain(ctx, err)
}

func (s *database) take(to borrower) (*conn, error) {
	s.mu.Lock()
	closed, i := s.closed, len(s.idle)-1
	switch warm := slices.Index(s.idle, s.warm); {
	case to == toWriter && warm >= 0:
		i = warm
	case to == toCheckpoint && warm == i:
		i--
	}
	var c *conn
	if i >= 0 && !closed {
		c = s.idle[i]
		s.idle = slices.Delete(s.idle, i, i+1)
	}
	s.mu.Unlock()
	switch {
	case closed:
		return nil, errClosed
	case c != nil:
		return c, nil
	}
	return s.connect()
}

func (s *database) Read(ctx context.Context, use func(sqlstore.Conn) error) error {
	return s.withConn(ctx, func(c *conn) error {
		if err := c.Exec("BEGIN"); err != nil {
			return err
		}
		return use(c)
	})
}

// Write locks the whole file, whatever is asked for.
func (s *database) Write(ctx context.Context, lock sqlstore.Lock, change func(sqlstore.Conn) error) error {
	if err := acquire(ctx, s.writer); err != nil {
		return err
	}
	defer func() { <-s.writer }()
	time.Sleep(time.Until(s.resume))
	return s.lend(ctx, toWriter, func(c *conn) error {
		if err := s.beginInTurn(ctx, c, lock); err != nil {
			return err
		}
		defer s.giveWay(time.Now())
		defer c.stopErasing()
		if err := change(c); err != nil {
			return err
		}
		if err := c.dropErasedTerms(); err != nil {
			return err
		}
		// Once it has begun, a commit must not be reported as cancelled.
		c.db.SetInterrupt(context.Background())
		if err := c.Exec("COMMIT"); err != nil {
			return err
		}
		s.checkpoint(c)
		return nil
	})
}

// giveWay puts off this process's next write after a long one. An agent's turn
// takes several writes, and without a gap each would wait for a batch of an import.
func (s *database) giveWay(locked time.Time) {
	if held := time.Since(locked); held > longWrite {
		s.resume = time.Now().Add(min(held/20, longestGap))
	}
}

// explain names the store, and the cause in a user's words.
func (s *database) explain(ctx context.Context, err error) error {
	cause := ""
	switch {
	case err == nil, sqlstore.IsVerdict(err):
		return err
	case ctx.Err() != nil && (errors.Is(err, sqlite3.INTERRUPT) || errors.Is(err, sqlite3.BUSY)):
		return ctx.Err()
	case errors.Is(err, sqlite3.FULL), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		cause = "the disk is full; what was stored before is safe: "
	case errors.Is(err, sqlite3.IOERR_WRITE): // The driver often drops the system's reason.
		cause = "a write failed, as when the disk is full or a quota is reached; what was stored before is safe: "
	case errors.Is(err, sqlite3.READONLY), errors.Is(err, syscall.EROFS):
		cause = "it is read-only: "
	case errors.Is(err, sqlite3.BUSY):
		cause = fmt.Sprintf("another process kept it locked for %v: ", busyWait)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		cause = "it is damaged: "
	}
	name := s.path
	if name == "" {
		name = "in memory"
	}
	return fmt.Errorf("store %s: %s%w", name, cause, err)
}

func denied(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
