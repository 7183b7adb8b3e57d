package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// BeforeErasure makes SQLite overwrite what is deleted, until the write ends.
func (c *conn) BeforeErasure() error {
	c.erasing = true
	return c.db.Exec("PRAGMA secure_delete = ON")
}

func (c *conn) stopErasing() {
	if c.erasing {
		_ = c.db.Exec("PRAGMA secure_delete = OFF") // Left on, it only costs time.
	}
	c.erasing, c.unindexed = false, false
}

// AfterErasure rewrites the file, whose free space holds what earlier writes
// moved, and empties the write-ahead log, which holds older copies of pages.
func (s *database) AfterErasure(ctx context.Context) error {
	return s.withConn(ctx, func(c *conn) error {
		if s.path == "" {
			return nil
		}
		// The copy that VACUUM works on is as large as the store.
		err := c.db.Exec("PRAGMA temp_store = FILE; VACUUM")
		if err := errors.Join(err, c.db.Exec("PRAGMA temp_store = MEMORY")); err != nil {
			return err
		}
		// SQLite doesn't wait for another process's checkpoint.
		for deadline := time.Now().Add(busyWait); ; time.Sleep(10 * time.Millisecond) {
			_, _, err := c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
			if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) || ctx.Err() != nil {
				return err
			}
		}
	})
}
