package sqlstore

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// Format is the version of the tables that this program writes.
	Format = 2

	formatWithBlocks = 2
)

// format gives the store's format, or 0 if it has no tables yet.
func (c *conn) format() (int64, error) {
	version, err := c.Format()
	if version > Format {
		return 0, fmt.Errorf("it has format %d, and this version of Unelide reads up to format %d; use a newer version", version, Format)
	}
	return version, err
}

// start creates the tables, or starts to rebuild a stale search index. It
// takes the write lock only for the first.
func (s *Store) start(ctx context.Context) error {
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
	if version == 0 {
		return s.upgrade(ctx)
	}
	// An earlier format can be read as it is, so only a write upgrades it.
	s.older.Store(version < Format)
	if index.stale() && !s.db.ReadOnly() {
		s.reindexMeanwhile(ctx)
	}
	return nil
}

// upgrade brings the tables to the present format in one commit, unless another
// process got there first.
func (s *Store) upgrade(ctx context.Context) error {
	err := s.db.Write(ctx, Lock{Store: true}, func(open Conn) error {
		c := &conn{Conn: open}
		switch version, err := c.format(); {
		case err != nil || version == Format:
			return err
		case version == 0:
			return c.create()
		}
		return c.Upgrade()
	})
	if err == nil {
		s.older.Store(false)
	}
	return err
}

func (c *conn) create() error {
	if err := c.Create(); err != nil {
		return err
	}
	key := make([]byte, keyBytes)
	rand.Read(key)
	return c.Exec(`INSERT INTO meta VALUES ('key', ?), ('redactor', ?), ('terms', ?)`, key, redact.Version, terms.Version)
}
