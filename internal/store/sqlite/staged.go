package sqlite

import (
	"github.com/unelide/unelide/internal/store/sqlstore"
	"github.com/unelide/unelide/internal/text/terms"
)

// A stagedBody is one that FTS5 has yet to see. It is matched as FTS5 would.
type stagedBody struct {
	number int64
	terms.List
}

func (c *conn) stagedIn(f sqlstore.Filter) (list []stagedBody, err error) {
	err = c.Query(`SELECT body, terms FROM staged WHERE body BETWEEN ? AND ?`, []any{f.Bodies.First, f.Bodies.Last}, func(r *sqlstore.Row) error {
		if body := r.Int64(); f.Has(body) {
			list = append(list, stagedBody{body, terms.NewList(r.Bytes())})
		}
		return nil
	})
	return list, err
}

// counts gives what a counter would.
func (b stagedBody) counts(clauses []terms.Clause) (blob []byte) {
	for _, clause := range clauses {
		for _, form := range clause.Forms {
			count := byte(0)
			for range b.Places(form, clause.Prefix) {
				count++
				if count == sqlstore.MaxCount {
					break
				}
			}
			blob = append(blob, count)
		}
	}
	return blob
}
