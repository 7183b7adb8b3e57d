package formats

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/store/sqlstore"
)

func TestTablesChangeOnlyWithTheFormat(t *testing.T) {
	f := loadFixture(t, sqlstore.Format)
	for _, d := range databases {
		t.Run(d.name, func(t *testing.T) {
			fresh := d.empty(t)
			e, err := engine.Open(t.Context(), fresh)
			must(t, err)
			must(t, e.Close())
			got, want := d.tables(t, fresh), d.tables(t, d.copyOf(t, f))
			if len(want) == 0 {
				t.Fatal("the fixture has no tables")
			}
			if added, lost := without(got, want), without(want, got); len(added)+len(lost) > 0 {
				t.Errorf("the tables changed, but the format is still %d (see docs/format.md)\nonly in a new store: %q\nonly in the fixture: %q",
					sqlstore.Format, added, lost)
			}
		})
	}
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(others, s) })
}

var sqlComment = regexp.MustCompile(`--.*`)

// sqliteTables gives the statements that made a store, without comments or
// layout. FTS5's own tables are SQLite's business.
func sqliteTables(t *testing.T, path string) (statements []string) {
	for _, sql := range sqliteColumn(t, path, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL
		AND name NOT IN ('search_data', 'search_idx', 'search_docsize', 'search_config')`) {
		statements = append(statements, strings.Join(strings.Fields(sqlComment.ReplaceAllString(sql, "")), " "))
	}
	return statements
}

func sqliteColumn(t *testing.T, path, query string) (column []string) {
	t.Helper()
	db, err := sqlite3.Open(path)
	must(t, err)
	defer db.Close()
	rows, _, err := db.Prepare(query)
	must(t, err)
	defer rows.Close()
	for rows.Step() {
		column = append(column, rows.ColumnText(0))
	}
	must(t, rows.Err())
	return column
}

// postgresTables describes each column, constraint and index.
func postgresTables(t *testing.T, url string) []string {
	rows, err := connect(t, url).Query(t.Context(), `
		WITH own AS (SELECT oid, relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r')
		SELECT concat_ws(' ', relname, attnum, attname, format_type(atttypid, atttypmod), attcollation::regcollation,
			attnotnull, attidentity, attstorage, attstattarget, pg_get_expr(adbin, adrelid))
		FROM own JOIN pg_attribute ON attrelid = own.oid AND attnum > 0 LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		UNION ALL SELECT concat_ws(' ', relname, pg_get_constraintdef(c.oid)) FROM own JOIN pg_constraint c ON conrelid = own.oid
		UNION ALL SELECT pg_get_indexdef(indexrelid, 0, true) FROM own JOIN pg_index ON indrelid = own.oid`)
	must(t, err)
	list, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return list
}
