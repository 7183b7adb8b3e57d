package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const (
	applicationID = 0x554e4c44 // "UNLD"

	// Address space is reserved, not used. A connection needs a few times the
	// largest body, and a store in memory needs its whole size.
	maxConnBytes = 2 << 30
)

var errForeign = errors.New("this file is not an Unelide store")

// Open opens the store at path. It creates it, and its folders, if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	if path == "" {
		return nil, errors.New("the store's path is empty")
	}
	s := newDatabase(path, maxConns)
	err := s.claimFile()
	if err == nil && !s.readOnly {
		s.queue, err = queueOf(s.path)
	}
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return s.start(ctx)
}

// Memory makes a private store that ends when it is closed.
func Memory(ctx context.Context) (*Store, error) {
	return newDatabase("", 1).start(ctx)
}

func newDatabase(path string, conns int) *database {
	return &database{path: path, stageBytes: defaultStageBytes, slots: make(chan struct{}, conns), writer: make(chan struct{}, 1)}
}

func (s *database) start(ctx context.Context) (*Store, error) {
	shared, err := sqlstore.Open(ctx, s)
	if err != nil {
		return nil, err
	}
	return &Store{shared, s}, nil
}

// claimFile creates the file privately, or checks that it is ours before SQLite
// can change it. It makes the path absolute, so that none reads as a URI.
func (s *database) claimFile() (err error) {
	s.path, err = filepath.Abs(s.path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o600)
	if denied(err) {
		if readable, failed := os.Open(s.path); failed == nil {
			f, err, s.readOnly = readable, nil, true
		}
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errForeign
	}

	const magic, idOffset = "SQLite format 3\x00", 68
	header := make([]byte, idOffset+4)
	switch n, err := io.ReadFull(f, header); {
	case n == 0 && errors.Is(err, io.EOF):
		_ = f.Chmod(0o600) // It may be someone's empty file. Some file systems have no modes.
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case n == len(header) && info.Size() <= pageBytes && bytes.Count(header, []byte{0}) == n:
		// SQLite allocates a new file's first page before it writes it. Its lock waits
		// for a creator that is still at work, and its journal undoes one that was killed.
	case string(header[:len(magic)]) != magic || binary.BigEndian.Uint32(header[idOffset:]) != applicationID:
		return errForeign
	}
	return nil
}

func (s *database) connect() (*conn, error) {
	name := s.path
	if name == "" {
		name = ":memory:"
	}
	open := func() (*sqlite3.Conn, error) {
		return sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), maxConnBytes), name)
	}
	if s.readOnly {
		open = func() (*sqlite3.Conn, error) { return openReadOnly(name) }
	}
	db, err := open()
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, statements: map[string]*sqlite3.Stmt{}, stageBytes: s.stageBytes}
	if err := s.configure(c); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (s *database) configure(c *conn) error {
	err := errors.Join(
		c.db.BusyTimeout(busyWait),
		fts5.RegisterCustom(c.db, func(api *fts5.API) error { return api.CreateFunction("visit_match", c.visitMatch) }),
		c.db.CreateFunction("same_tool", 2, sqlite3.DETERMINISTIC, sameTool))
	if err != nil {
		return err
	}
	if s.path != "" {
		if err := s.useWAL(c); err != nil {
			return err
		}
	}
	// The writers keep the references right. Checking them too would make each
	// insert open a savepoint.
	err = c.db.Exec(fmt.Sprintf(`PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF; PRAGMA temp_store = MEMORY;
		PRAGMA cache_size = -1024; PRAGMA journal_size_limit = %d`, 2*checkpointPages*pageBytes))
	c.db.WALHook(func(_ *sqlite3.Conn, _ string, pages int) error {
		c.walPages = pages
		return nil
	})
	return err
}

// useWAL puts a new file in WAL mode. The driver would create the WAL and shm
// files readable by all, so they are made here and never deleted.
func (s *database) useWAL(c *conn) error {
	if _, err := c.db.FileControl("main", sqlite3.FCNTL_PERSIST_WAL, true); err != nil || s.readOnly {
		return err
	}
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	if err := createSideFiles(path); err != nil {
		return err
	}
	// The id goes first, so that it is in the file's header and not in the WAL.
	// SQLite doesn't wait for a lock when it changes the mode.
	for deadline := time.Now().Add(busyWait); ; time.Sleep(time.Millisecond) {
		id, err := sqlstore.Number(c, "PRAGMA application_id")
		if err == nil && id == 0 {
			err = c.db.Exec(fmt.Sprint("PRAGMA application_id = ", applicationID))
		}
		if err == nil {
			err = c.db.Exec("PRAGMA journal_mode = WAL")
		}
		if err == nil {
			return createSideFiles(path)
		}
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
	}
}

// createSideFiles leaves an empty database alone: SQLite deletes a WAL that it
// finds beside one.
func createSideFiles(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return err
	}
	for _, suffix := range []string{"-wal", "-shm"} {
		f, err := os.OpenFile(path+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		switch {
		case err == nil:
			f.Close()
		case errors.Is(err, fs.ErrExist):
			_ = os.Chmod(path+suffix, 0o600) // Another program may have made it.
		default:
			return err
		}
	}
	return nil
}

func (c *conn) close() error {
	for _, stmt := range c.statements {
		_ = stmt.Close() // It only repeats the error of its last step.
	}
	return c.db.Close()
}
