package sqlstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"

	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

const (
	// Format is the version of the tables that this program writes.
	Format = 1

	reindexBatchBytes  = 8 << 20
	reindexBatchBodies = 256
)

// format gives the store's format, or 0 if it has no tables yet.
func (c *conn) format() (int64, error) {
	version, err := c.Format()
	if version > Format {
		return 0, fmt.Errorf("it has format %d, and this version of Unelide reads up to format %d; use a newer version", version, Format)
	}
	return version, err
}

// upgrade creates the tables or rebuilds the search index. It takes the write
// lock only when one of those is needed.
func (s *Store) upgrade(ctx context.Context) error {
	var empty, stale bool
	inspect := func(c *conn) error {
		version, err := c.format()
		empty, stale = version == 0, false
		if err != nil || empty {
			return err
		}
		redactor, splitter, err := c.indexVersions()
		stale = (redactor < redact.Version || splitter < terms.Version) && !s.db.ReadOnly()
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
	return s.db.AfterErasure(ctx)
}

func (c *conn) create() error {
	if err := c.Create(); err != nil {
		return err
	}
	key := make([]byte, keyBytes)
	rand.Read(key)
	return c.Exec(`INSERT INTO meta VALUES ('key', ?), ('redactor', ?), ('terms', ?)`, key, redact.Version, terms.Version)
}

// indexVersions gives the oldest redactor and terms that have fed the index.
func (c *conn) indexVersions() (redactor, splitter int, err error) {
	err = c.Query(`SELECT r.value, t.value FROM meta r, meta t WHERE r.name = 'redactor' AND t.name = 'terms'`, nil, func(r *Row) error {
		redactor, splitter = r.Int(), r.Int()
		return nil
	})
	return redactor, splitter, err
}

func (c *conn) setIndexVersions(redactor, splitter int) error {
	return c.Exec(`INSERT INTO meta VALUES ('redactor', ?), ('terms', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		redactor, splitter)
}

// reindex overwrites the old index, which may hold what is now known to be a
// secret. The caller has locked the store, and calls AfterErasure afterwards.
func (c *conn) reindex() error {
	if err := errors.Join(c.BeforeErasure(), c.ClearIndex()); err != nil {
		return err
	}
	for after := int64(0); ; {
		var numbers []int64
		var bodies []*prepare.Body
		size := 0
		err := c.Query(`SELECT number, packed FROM bodies WHERE in_search AND number > ? ORDER BY number LIMIT ?`,
			[]any{after, reindexBatchBodies}, func(r *Row) error {
				after = r.Int64()
				body := &prepare.Body{Text: r.unpacked(), Searchable: true, Stored: true}
				numbers, bodies = append(numbers, after), append(bodies, body)
				size += len(body.Text)
				if size >= reindexBatchBytes {
					return errBatchFull
				}
				return nil
			})
		if err != nil && !errors.Is(err, errBatchFull) {
			return err
		}
		if len(bodies) == 0 {
			return c.setIndexVersions(redact.Version, terms.Version)
		}
		prepare.Finish(bodies, runtime.GOMAXPROCS(0))
		for i, body := range bodies {
			if err := c.Index(numbers[i], body.Terms()); err != nil {
				return err
			}
		}
	}
}

// admitOlderTerms makes a newer program rebuild what this one adds to the index.
func (c *conn) admitOlderTerms() error {
	redactor, splitter, err := c.indexVersions()
	if err != nil || redactor <= redact.Version && splitter <= terms.Version {
		return err
	}
	return c.setIndexVersions(min(redactor, redact.Version), min(splitter, terms.Version))
}
