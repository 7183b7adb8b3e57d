package sqlite

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/transcript"
)

// conn is a connection that keeps its statements prepared.
type conn struct {
	db         *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
	walPages   int // in the write-ahead log after the last commit
	cacheKB    int // as its last write set it
	stageBytes int // that staged terms may take
	stage      stage
	erasing    bool
	unindexed  bool // some body, while erasing

	onMatch func(fts5.Context) error // what visit_match calls
}

var listSyntax = regexp.MustCompile(`IN LIST\((\?\d*)\)`)

func (c *conn) Query(sql string, args []any, visit func(*sqlstore.Row) error) error {
	stmt := c.statements[sql]
	if stmt == nil {
		var err error
		native := listSyntax.ReplaceAllString(sql, "IN (SELECT value FROM json_each($1))")
		stmt, _, err = c.db.PrepareFlags(native, sqlite3.PREPARE_PERSISTENT)
		if err != nil {
			return err
		}
		c.statements[sql] = stmt
	}
	defer stmt.Reset() //nolint:errcheck // It only repeats the error of Step.
	for i, arg := range args {
		if err := bind(stmt, i+1, arg); err != nil {
			return err
		}
	}
	for stmt.Step() {
		if err := sqlstore.Visit(columns{stmt}, visit); err != nil {
			return err
		}
	}
	return stmt.Err()
}

func (c *conn) QueryEach(sql string, n int, args func(int) []any, visit func(int, *sqlstore.Row) error) error {
	for i := range n {
		if err := c.Query(sql, args(i), func(r *sqlstore.Row) error { return visit(i, r) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) Exec(sql string, args ...any) error {
	return c.Query(sql, args, func(*sqlstore.Row) error { return nil })
}

// beginWrite gives a writer a larger cache. A search reads most pages once, and
// is quicker reusing a few than faulting in many.
func (c *conn) beginWrite(lock sqlstore.Lock) error {
	cacheKB := 8 << 10
	if !lock.Store && lock.Session == "" {
		// Each batch of an import touches most pages of the indexes of refs and hashes.
		cacheKB = 32 << 10
	}
	if c.cacheKB != cacheKB {
		if err := c.db.Exec(fmt.Sprint("PRAGMA cache_size = ", -cacheKB)); err != nil {
			return err
		}
	}
	c.cacheKB, c.stage = cacheKB, stage{}
	return c.Exec("BEGIN IMMEDIATE")
}

//go:embed schema.sql
var schema string

//go:embed blocks.sql
var blocksSchema string

func (c *conn) Format() (int64, error) { return sqlstore.Number(c, "PRAGMA user_version") }

func (c *conn) Create() error {
	if err := c.db.Exec(schema); err != nil {
		return err
	}
	return c.Upgrade()
}

func (c *conn) Upgrade() error {
	return c.db.Exec(fmt.Sprint(blocksSchema, "PRAGMA user_version = ", sqlstore.Format))
}

// LockLog has nothing to do, since a writer has the whole file.
func (c *conn) LockLog(int64) error { return nil }

func (c *conn) LastEvent(int64) (int64, error) {
	return sqlstore.Number(c, `SELECT max(number) FROM events`)
}

func bind(stmt *sqlite3.Stmt, i int, arg any) error {
	switch v := arg.(type) {
	case nil:
		return stmt.BindNull(i)
	case bool:
		return stmt.BindBool(i, v)
	case int:
		return stmt.BindInt(i, v)
	case int64:
		return stmt.BindInt64(i, v)
	case string:
		return stmt.BindText(i, v)
	case []byte:
		return stmt.BindBlob(i, v)
	case []int64:
		if v == nil {
			return stmt.BindNull(i)
		}
		list, _ := json.Marshal(v) // Integers always encode.
		return stmt.BindRawText(i, list)
	case transcript.ID:
		if v.IsZero() {
			return stmt.BindNull(i)
		}
		return stmt.BindBlob(i, v[:])
	case time.Time:
		return bindTime(stmt, i, v)
	}
	return fmt.Errorf("cannot store a %T", arg)
}

func bindTime(stmt *sqlite3.Stmt, i int, t time.Time) error {
	if t.IsZero() {
		return stmt.BindNull(i)
	}
	if year := t.UTC().Year(); year >= 1678 && year <= 2261 {
		return stmt.BindInt64(i, t.UnixNano())
	}
	blob, err := t.UTC().MarshalBinary()
	if err != nil {
		return err
	}
	return stmt.BindBlob(i, blob)
}

// columns is a statement's current row.
type columns struct{ stmt *sqlite3.Stmt }

func (c columns) Int64(i int) int64  { return c.stmt.ColumnInt64(i) }
func (c columns) Bytes(i int) []byte { return c.stmt.ColumnRawBlob(i) }

func (c columns) Time(i int) (t time.Time, err error) {
	switch c.stmt.ColumnType(i) {
	case sqlite3.INTEGER:
		t = time.Unix(0, c.stmt.ColumnInt64(i)).UTC()
	case sqlite3.BLOB:
		err = t.UnmarshalBinary(c.stmt.ColumnRawBlob(i))
	}
	return t, err
}
