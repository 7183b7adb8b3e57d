// Package sqlite keeps the log in one SQLite file. docs/format.md describes it.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	maxConns = 8
	busyWait = 30 * time.Second

	pageBytes        = 4096
	checkpointPages  = 4 << 20 / pageBytes
	truncateWALPages = 32 << 20 / pageBytes
	truncateWALWait  = 500 * time.Millisecond
)

var errClosed = errors.New("it is closed")

// Store is a [store.Store] in SQLite.
type Store struct {
	path     string // empty in memory
	readOnly bool

	slots  chan struct{} // one for each connection in use
	writer chan struct{} // queues this process's writers, which is fairer than polling the file's lock

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

var _ store.Store = (*Store)(nil)

// Close waits for the calls in progress.
func (s *Store) Close() error {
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
func (s *Store) withConn(ctx context.Context, use func(*conn) error) error {
	if err := acquire(ctx, s.slots); err != nil {
		return err
	}
	defer func() { <-s.slots }()
	c, err := s.take()
	if err != nil {
		return s.explain(ctx, err)
	}
	c.db.SetInterrupt(ctx)
	err = use(c)
	c.db.SetInterrupt(context.Background())
	if !c.db.GetAutocommit() {
		if failed := c.exec("ROLLBACK"); failed != nil {
			return s.explain(ctx, errors.Join(err, failed, c.close()))
		}
	}
	s.mu.Lock()
	s.idle = append(s.idle, c)
	s.mu.Unlock()
	return s.explain(ctx, err)
}

func (s *Store) take() (*conn, error) {
	s.mu.Lock()
	closed, n := s.closed, len(s.idle)
	var c *conn
	if n > 0 && !closed {
		c, s.idle = s.idle[n-1], s.idle[:n-1]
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

// read gives use one snapshot of the store.
func (s *Store) read(ctx context.Context, use func(*conn) error) error {
	return s.withConn(ctx, func(c *conn) error {
		if err := c.exec("BEGIN"); err != nil {
			return err
		}
		return use(c)
	})
}

// write commits all that change does, or nothing.
func (s *Store) write(ctx context.Context, change func(*conn) error) error {
	if err := acquire(ctx, s.writer); err != nil {
		return err
	}
	defer func() { <-s.writer }()
	return s.withConn(ctx, func(c *conn) error {
		if err := c.exec("BEGIN IMMEDIATE"); err != nil {
			return err
		}
		// A newer program may have upgraded the store since it was opened.
		if _, err := c.format(); err != nil {
			return err
		}
		if err := change(c); err != nil {
			return err
		}
		// Once it has begun, a commit must not be reported as cancelled.
		c.db.SetInterrupt(context.Background())
		if err := c.exec("COMMIT"); err != nil {
			return err
		}
		c.checkpoint()
		return nil
	})
}

// checkpoint keeps the write-ahead log bounded. A failure loses nothing, and
// the next commit tries again.
func (c *conn) checkpoint() {
	switch {
	case c.walPages >= truncateWALPages:
		// Overlapping readers can keep a passive checkpoint from ever ending.
		c.emptyWAL()
	case c.walPages >= checkpointPages:
		_, _, _ = c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_PASSIVE)
	}
	c.walPages = 0
}

func (c *conn) emptyWAL() {
	_ = c.db.BusyTimeout(truncateWALWait)
	_, _, _ = c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	_ = c.db.BusyTimeout(busyWait)
}

// explain names the store, and the cause in a user's words.
func (s *Store) explain(ctx context.Context, err error) error {
	cause := ""
	switch {
	case err == nil, errors.Is(err, transcript.ErrNotFound), errors.Is(err, transcript.ErrExpired), errors.Is(err, transcript.ErrPurged):
		return err
	case ctx.Err() != nil && (errors.Is(err, sqlite3.INTERRUPT) || errors.Is(err, sqlite3.BUSY)):
		return ctx.Err()
	case errors.Is(err, sqlite3.FULL), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		cause = "the disk is full; what was stored before is safe: "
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
