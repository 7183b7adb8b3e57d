package sqlstore

import (
	"fmt"
	"time"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// Columns is a driver's current row. Null reads as a zero value.
type Columns interface {
	Int64(column int) int64
	Bytes(column int) []byte
	Time(column int) (time.Time, error)
}

// Row reads a result's columns from left to right.
type Row struct {
	columns Columns
	column  int
	err     error
}

// Visit shows visit a driver's row, and reports a value that could not be decoded.
func Visit(columns Columns, visit func(*Row) error) error {
	r := Row{columns: columns}
	err := visit(&r)
	if r.err != nil {
		return r.err
	}
	return err
}

// Number gives the result of a query for one integer, or 0 if there is none.
func Number(q Querier, sql string, args ...any) (n int64, err error) {
	err = q.Query(sql, args, func(r *Row) error {
		n = r.Int64()
		return nil
	})
	return n, err
}

func (r *Row) next() int {
	r.column++
	return r.column - 1
}

// Int64 reads an integer.
func (r *Row) Int64() int64 { return r.columns.Int64(r.next()) }

// Int reads an integer.
func (r *Row) Int() int { return int(r.Int64()) }

// Bool reads a flag or a comparison.
func (r *Row) Bool() bool { return r.Int64() != 0 }

// String reads text, which may hold any bytes.
func (r *Row) String() string { return string(r.Bytes()) }

// Bytes is valid only until the next row.
func (r *Row) Bytes() []byte { return r.columns.Bytes(r.next()) }

// ID reads the id of an entry or event.
func (r *Row) ID() (id transcript.ID) {
	copy(id[:], r.Bytes())
	return id
}

// Time reads a time in UTC.
func (r *Row) Time() time.Time {
	t, err := r.columns.Time(r.next())
	if err != nil {
		r.err = fmt.Errorf("%w: %w", codec.ErrDamaged, err)
	}
	return t
}

// optional makes "" bind as null, as a zero id or time does.
func optional[T ~string](s T) any {
	if s == "" {
		return nil
	}
	return string(s)
}

func nonzero(n int64) any {
	if n == 0 {
		return nil
	}
	return n
}

func nonempty(b []byte) any {
	if len(b) == 0 {
		return nil
	}
	return b
}
