package sqlstore

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

// Format is the version of the tables that this program writes.
const Format = 1

// format gives the store's format, or 0 if it has no tables yet.
func (c *conn) format() (int64, error) {
	version, err := c.Format()
	if version > Format {
		return 0, fmt.Errorf("it has format %d, and this version of Unelide reads up to format %d; use a newer version", version, Format)
	}
	return version, err
}

// upgrade creates the tables, or starts to rebuild a stale search index. It
// takes the write lock only for the first.
func (s *Store) upgrade(ctx context.Context) error {
	var version int64
	var index indexState
	err := s.read(ctx, func(c *conn) (err error) {
		version, err = c.format()
		if err == nil && version > 0 {
			index, err = c.indexState()
		}
		return err
	})
	if err != nil {
		return err
	}
	if version > 0 {
		if index.stale() && !s.db.ReadOnly() {
			s.reindexMeanwhile(ctx)
		}
		return nil
	}
	return s.write(ctx, func(c *conn) error {
		// Another process may have got there first.
		if version, err := c.format(); err != nil || version > 0 {
			return err
		}
		return c.create()
	})
}

func (c *conn) create() error {
	if err := c.Create(); err != nil {
		return err
	}
	key := make([]byte, keyBytes)
	rand.Read(key)
	return c.Exec(`INSERT INTO meta VALUES ('key', ?), ('redactor', ?), ('terms', ?)`, key, redact.Version, terms.Version)
}
