package sqlite

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"

	"github.com/unelide/unelide/internal/redact"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/terms"
)

const (
	formatVersion     = 1
	reindexBatchBytes = 8 << 20
)

//go:embed schema.sql
var schema string

// format gives the store's format, or 0 if it has no tables yet.
func (c *conn) format() (int64, error) {
	version, err := c.number("PRAGMA user_version")
	if version > formatVersion {
		return 0, fmt.Errorf("it has format %d, and this version of Unelide reads up to format %d; use a newer version", version, formatVersion)
	}
	return version, err
}

// upgrade creates the tables or rebuilds the search index. It takes the write
// lock only when one of those is needed.
func (s *Store) upgrade(ctx context.Context) error {
	var empty, stale bool
	inspect := func(c *conn) error {
		version, err := c.format()
		if empty, stale = version == 0, false; err != nil || empty {
			return err
		}
		older, err := c.number(`SELECT count(*) FROM meta WHERE name = 'redactor' AND value < ? OR name = 'terms' AND value < ?`,
			redact.Version, terms.Version)
		stale = older > 0 && !s.readOnly
		return err
	}
	if err := s.read(ctx, inspect); err != nil || !empty && !stale {
		return err
	}
	err := s.write(ctx, func(c *conn) error {
		// Another process may have got there first.
		switch err := inspect(c); {
		case err != nil:
			return err
		case empty:
			return c.create()
		case stale:
			return c.reindex()
		}
		return nil
	})
	if err != nil || !stale {
		return err
	}
	return s.withConn(ctx, func(c *conn) error {
		c.emptyWAL()
		return c.db.Exec("PRAGMA secure_delete = OFF")
	})
}

func (c *conn) create() error {
	if err := c.db.Exec(fmt.Sprint(schema, "PRAGMA user_version = ", formatVersion)); err != nil {
		return err
	}
	key := make([]byte, 32)
	rand.Read(key)
	return c.exec(`INSERT INTO meta VALUES ('key', ?), ('redactor', ?), ('terms', ?)`, key, redact.Version, terms.Version)
}

// reindex overwrites the old index, which may hold what is now known to be a secret.
func (c *conn) reindex() error {
	if err := c.db.Exec(`PRAGMA secure_delete = ON; INSERT INTO search (search) VALUES ('delete-all')`); err != nil {
		return err
	}
	var (
		numbers []int64
		bodies  []*prepare.Body
		size    int
	)
	flush := func() error {
		prepare.Finish(bodies)
		for i, body := range bodies {
			if err := c.index(numbers[i], body); err != nil {
				return err
			}
		}
		numbers, bodies, size = nil, nil, 0
		return nil
	}
	err := c.query(`SELECT number, packed FROM bodies WHERE in_search ORDER BY number`, nil, func(r *row) error {
		number, text := r.int64(), r.unpacked()
		numbers, bodies = append(numbers, number), append(bodies, &prepare.Body{Text: text, Searchable: true, Stored: true})
		if size += len(text); size < reindexBatchBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return c.exec(`REPLACE INTO meta VALUES ('redactor', ?), ('terms', ?)`, redact.Version, terms.Version)
}

// admitOlderTerms makes a newer program rebuild what this one adds to the index.
func (c *conn) admitOlderTerms() error {
	return c.exec(`UPDATE meta SET value = iif(name = 'redactor', ?1, ?2)
		WHERE name = 'redactor' AND value > ?1 OR name = 'terms' AND value > ?2`, redact.Version, terms.Version)
}
