package sqlite

import (
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/sqlstore"
)

var _ sqlstore.Inspector = (*conn)(nil)

// Inspect passes on SQLite's findings, which name pages, rows and indexes.
func (c *conn) Inspect(report func(store.Part, string)) error {
	return c.Query(`PRAGMA integrity_check`, nil, func(r *sqlstore.Row) error {
		for problem := range strings.SplitSeq(r.String(), "\n") {
			switch {
			case problem == "ok", strings.HasPrefix(problem, "***"):
			case strings.Contains(strings.ToLower(problem), "fts5"):
				report(store.PartSearch, problem)
			default:
				report(store.PartDatabase, problem)
			}
		}
		return nil
	})
}

// IsDamage counts the generic error too: our statements are fixed, so that means
// a table which is missing or which FTS5 cannot make out.
func (c *conn) IsDamage(err error) bool {
	return errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.IOERR) || errors.Is(err, sqlite3.ERROR)
}
