package postgres

import (
	_ "embed"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

//go:embed schema.sql
var schema string

//go:embed blocks.sql
var blocksSchema string

const ownTables = ` FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace WHERE n.nspname = current_schema() AND t.relkind = 'r'`

func (c *conn) Format() (int64, error) {
	if !c.db.created.Load() {
		// to_regclass could answer from before another replica's commit.
		tables, err := sqlstore.Number(c, `SELECT count(*)`+ownTables+` AND t.relname = 'unelide'`)
		if err != nil || tables == 0 {
			return 0, err
		}
		c.db.created.Store(true)
	}
	return sqlstore.Number(c, `SELECT format FROM unelide`)
}

func (c *conn) Create() error {
	return c.define(schema+blocksSchema, `INSERT INTO unelide VALUES (?)`)
}

func (c *conn) Upgrade() error { return c.define(blocksSchema, `UPDATE unelide SET format = ?`) }

func (c *conn) define(tables, setFormat string) error {
	if err := c.flush(); err != nil {
		return err
	}
	if err := c.pgx.PgConn().Exec(c.ctx, tables).Close(); err != nil {
		return err
	}
	return c.Exec(setFormat, sqlstore.Format)
}

func (c *conn) BeforeErasure() error { return nil }
