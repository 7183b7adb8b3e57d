package sqlite

import (
	"errors"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

// FTS5 writes a segment at every commit, which would be half the cost of a
// small append. So terms wait in the table staged, which searches scan, until
// there are enough for a segment.
const (
	defaultStageBytes = 128 << 10
	stagedRowBytes    = 128 // bounds the rows too
)

// stage is what one write knows of that table.
type stage struct {
	counted bool
	bytes   int // as if all that this write indexed had gone there
}

func (c *conn) Index(body int64, terms []byte) error {
	if !c.stage.counted {
		bytes, err := sqlstore.Number(c, `SELECT sum(length(terms) + ?) FROM staged`, stagedRowBytes)
		if err != nil {
			return err
		}
		c.stage = stage{counted: true, bytes: min(int(bytes), c.stageBytes)}
	}
	before := c.stage.bytes
	c.stage.bytes += len(terms) + stagedRowBytes
	if c.stage.bytes <= c.stageBytes {
		return c.Exec(`INSERT INTO staged VALUES (?, coalesce(?, x''))`, body, terms)
	}
	if before <= c.stageBytes {
		if err := c.unstage(); err != nil {
			return err
		}
	}
	return c.insertTerms(body, terms)
}

func (c *conn) insertTerms(body int64, terms []byte) error {
	return c.Exec(`INSERT INTO search (rowid, terms) VALUES (?, ?)`, body, terms)
}

// unstage moves a row at a time, since FTS5 would end its segment at the
// savepoint of a statement that inserts many.
func (c *conn) unstage() error {
	err := c.Query(`SELECT body, terms FROM staged ORDER BY body`, nil, func(r *sqlstore.Row) error {
		return c.insertTerms(r.Int64(), r.Bytes())
	})
	if err != nil {
		return err
	}
	return c.Exec(`DELETE FROM staged`)
}

func (c *conn) Unindex(body int64) error {
	c.unindexed = c.erasing
	return c.deleteTerms(body)
}

func (c *conn) deleteTerms(body int64) error {
	return errors.Join(c.Exec(`DELETE FROM staged WHERE body = ?`, body), c.Exec(`DELETE FROM search WHERE rowid = ?`, body))
}

// dropErasedTerms merges the index. Until then FTS5 only marks a row as deleted.
func (c *conn) dropErasedTerms() error {
	if !c.unindexed {
		return nil
	}
	return c.Exec(`INSERT INTO search (search) VALUES ('optimize')`)
}

func (c *conn) ClearIndex() error {
	return errors.Join(c.Exec(`DELETE FROM staged`), c.Exec(`INSERT INTO search (search) VALUES ('delete-all')`))
}

func (c *conn) EachIndexed(visit func(int64) error) error {
	return c.Query(`SELECT rowid FROM search UNION ALL SELECT body FROM staged ORDER BY 1`, nil,
		func(r *sqlstore.Row) error { return visit(r.Int64()) })
}
