package sqlstore

import (
	"context"

	"github.com/unelide/unelide/internal/store"
)

// Changes implements [store.Follower].
func (s *Store) Changes(ctx context.Context, owner, session string, since store.Cursor) (changes store.Changes, err error) {
	err = s.read(ctx, func(c *conn) error {
		changes = store.Changes{}
		var number int64
		next := &changes.Next
		err := c.Query(`SELECT s.number, s.leaf, s.expires,
				(SELECT max(number) FROM records WHERE session = s.number),
				(SELECT max(number) FROM requests WHERE session = s.number), s.extra
			FROM owners o JOIN sessions s ON s.owner = o.number WHERE o.name = ? AND s.id = ?`, []any{owner, session}, func(r *Row) error {
			number, changes.Leaf, changes.Expires, next.Record, next.Request = r.Int64(), r.ID(), r.Time(), r.Int64(), r.Int64()
			state := r.extra()
			next.Erasures = state.Erasures
			return erasedSession(session, state.Erased)
		})
		if next.Erasures != since.Erasures {
			since = store.Cursor{}
		}
		if err == nil && next.Record > since.Record {
			changes.Records, err = c.records(number, since.Record)
		}
		if err == nil && next.Request > since.Request {
			changes.Requests, err = c.requests(number, since.Request, func(int64) (string, error) { return "", nil })
		}
		return err
	})
	return changes, err
}
