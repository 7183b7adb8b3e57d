package sqlstore

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// eventNumbers passes over the refs that the owner does not have.
func (c *conn) eventNumbers(owner int64, refs []transcript.Ref) (numbers []int64, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	err = c.QueryEach(`SELECT number FROM events WHERE owner = ? AND ref = ?`, len(refs),
		func(i int) []any { return []any{owner, string(refs[i])} },
		func(_ int, r *Row) error {
			numbers = append(numbers, r.Int64())
			return nil
		})
	return numbers, err
}

// narrowing gives the conditions that few searches have. It writes their values,
// which are all integers, into the text, so that other searches pay nothing for them.
func (f *Filter) narrowing() string {
	var sql strings.Builder
	bound := func(comparison string, t time.Time) {
		if !t.IsZero() {
			// Sub saturates, where UnixNano would wrap around.
			fmt.Fprintf(&sql, " AND coalesce(e.time, s.updated, s.started) %s %d", comparison, t.Sub(time.Unix(0, 0)).Nanoseconds())
		}
	}
	bound(">=", f.Since)
	bound("<", f.Until)
	if f.Refs != nil {
		// No event has the number 0. The sum keeps the list from being used as an index.
		sql.WriteString(" AND e.number + 0 IN (0")
		for _, n := range f.Events {
			sql.WriteString("," + strconv.FormatInt(n, 10))
		}
		sql.WriteString(")")
	}
	return sql.String()
}
