package sqlite

import (
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// conn is a connection that keeps its statements prepared.
type conn struct {
	db         *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
	walPages   int // in the write-ahead log after the last commit
}

// query calls visit for each row, until that fails.
func (c *conn) query(sql string, args []any, visit func(*row) error) error {
	stmt := c.statements[sql]
	if stmt == nil {
		var err error
		if stmt, _, err = c.db.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT); err != nil {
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
		r := row{stmt: stmt}
		if err := visit(&r); err != nil {
			return err
		}
		if r.err != nil {
			return r.err
		}
	}
	return stmt.Err()
}

func (c *conn) exec(sql string, args ...any) error {
	return c.query(sql, args, func(*row) error { return nil })
}

// number gives the result of a query for one integer, or 0 if there is none.
func (c *conn) number(sql string, args ...any) (n int64, err error) {
	err = c.query(sql, args, func(r *row) error {
		n = r.int64()
		return nil
	})
	return n, err
}

// optional makes "" bind as null, as a zero id or time does.
func optional[T ~string](s T) any {
	if s == "" {
		return nil
	}
	return string(s)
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

// row reads a result's columns from left to right. Null reads as a zero value,
// and query reports a value that could not be decoded.
type row struct {
	stmt   *sqlite3.Stmt
	column int
	err    error
}

func (r *row) next() int {
	r.column++
	return r.column - 1
}

func (r *row) int64() int64   { return r.stmt.ColumnInt64(r.next()) }
func (r *row) int() int       { return int(r.int64()) }
func (r *row) bool() bool     { return r.int64() != 0 }
func (r *row) string() string { return r.stmt.ColumnText(r.next()) }

// bytes is valid only until the next row.
func (r *row) bytes() []byte { return r.stmt.ColumnRawBlob(r.next()) }

func (r *row) id() (id transcript.ID) {
	copy(id[:], r.bytes())
	return id
}

func (r *row) time() (t time.Time) {
	switch column := r.next(); r.stmt.ColumnType(column) {
	case sqlite3.INTEGER:
		return time.Unix(0, r.stmt.ColumnInt64(column)).UTC()
	case sqlite3.BLOB:
		if err := t.UnmarshalBinary(r.stmt.ColumnRawBlob(column)); err != nil {
			r.err = fmt.Errorf("%w: %w", codec.ErrDamaged, err)
		}
	}
	return t
}

func (r *row) unpacked() string {
	packed := r.bytes()
	if len(packed) == 0 {
		return ""
	}
	text, err := codec.Unpack(packed)
	if err != nil {
		r.err = err
	}
	return string(text)
}
