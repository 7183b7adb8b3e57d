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
		c.emptyWAL()
	case c.walPages >= checkpointPages && s.checkpointing.CompareAndSwap(false, true):
		go func() { // Nothing need wait for it.
			defer s.checkpointing.Store(false)
			_ = s.withConn(context.Background(), func(c *conn) error {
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
