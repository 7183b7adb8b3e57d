package sqlite

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const (
	// One step of AfterReindex writes about so many pages.
	stepPages = 256
	// Writers in other processes poll for the lock, and find it free between steps.
	stepPause = 5 * time.Millisecond
	// A file of this size is rewritten in about the time of an import's batch.
	vacuumPages = 32 << 20 / pageBytes
)

func (c *conn) Retire(bodies []int64) error {
	// FTS5 would rewrite a segment whenever a tenth of it is deleted. Nothing needs
	// that, since a rebuild and an erasure both end by merging all segments.
	if err := c.Exec(`INSERT INTO search (search, rank) VALUES ('deletemerge', 0)`); err != nil {
		return err
	}
	for _, body := range bodies {
		if err := c.deleteTerms(body); err != nil {
			return err
		}
	}
	return nil
}

// AfterReindex overwrites the old terms. Stray copies in the file's free space
// go only if the file is small, since a rewrite keeps the other writers out.
func (s *database) AfterReindex(ctx context.Context) error {
	for more, first := true, true; more; first = false {
		err := s.Write(ctx, sqlstore.Lock{Store: true}, func(c sqlstore.Conn) (err error) {
			if err := c.BeforeErasure(); err != nil {
				return err
			}
			more, err = mergeSegments(c, first)
			return err
		})
		if err != nil {
			return err
		}
		time.Sleep(stepPause)
	}
	return s.withConn(ctx, func(c *conn) error {
		pages, err := sqlstore.Number(c, `PRAGMA page_count`)
		if err == nil && pages <= vacuumPages {
			err = c.db.Exec("VACUUM")
		}
		s.checkpointing.Lock()
		defer s.checkpointing.Unlock()
		c.emptyWAL()
		return err
	})
}

// mergeSegments drops the terms that FTS5 has only marked as deleted. A negative
// count starts a merge of all segments, and a positive one carries it on.
func mergeSegments(c sqlstore.Conn, first bool) (more bool, err error) {
	pages := stepPages
	if first {
		pages = -pages
	}
	before, err := sqlstore.Number(c, `SELECT total_changes()`)
	if err == nil {
		err = c.Exec(`INSERT INTO search (search, rank) VALUES ('merge', ?)`, pages)
	}
	if err != nil {
		return false, err
	}
	after, err := sqlstore.Number(c, `SELECT total_changes()`)
	return after-before > 1, err // The command itself counts as one.
}
