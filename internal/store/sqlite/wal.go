package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	pageBytes        = 4096
	checkpointPages  = 4 << 20 / pageBytes
	truncateWALPages = 32 << 20 / pageBytes
	truncateWALWait  = 500 * time.Millisecond
)

// checkpoint keeps the write-ahead log bounded, after a commit on c. A failure
// loses nothing, and the next commit tries again.
func (s *database) checkpoint(c *conn) {
	switch {
	case c.walPages >= truncateWALPages:
		// Overlapping readers and writers can keep a passive checkpoint from ever ending.
		s.checkpointing.Lock() // SQLite would not wait for our own
		defer s.checkpointing.Unlock()
		c.emptyWAL()
	case c.walPages >= checkpointPages && s.checkpointing.TryLock():
		go func() { // Nothing need wait for it.
			defer s.checkpointing.Unlock()
			// Close may hold the free connections while it waits for a writer that waits for us.
			ctx, cancel := context.WithTimeout(context.Background(), truncateWALWait)
			defer cancel()
			_ = s.lend(ctx, toCheckpoint, func(c *conn) error {
				c.db.SetInterrupt(context.Background())
				// A connection that has read nothing has no log to copy.
				if _, err := c.Format(); err != nil {
					return err
				}
				_, _, err := c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_PASSIVE)
				return err
			})
		}()
	}
	c.walPages = 0
}

func (c *conn) emptyWAL() {
	_ = c.db.BusyTimeout(truncateWALWait)
	_, _, _ = c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	_ = c.db.BusyTimeout(busyWait)
}
