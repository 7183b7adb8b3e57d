package sqlite

import (
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/transcript"
)

// trees reads the shape of a session's log.
func (c *conn) trees(session int64) (*rank.Trees, error) {
	trees := rank.NewTrees()
	var entry transcript.ID
	return trees, c.query(`SELECT e.number, e.number = n.number, e.id, n.parent, iif(e.kind = 'call', e.call_id, NULL)
		FROM entries n CROSS JOIN events e ON e.number >= n.number AND e.number < n.number + n.events
		WHERE n.session = ? AND n.role IS NOT NULL ORDER BY n.number, e.number`, []any{session}, func(r *row) error {
		number, first, id, parent, callID := r.int64(), r.bool(), r.id(), r.id(), r.string()
		if first {
			entry = id
		}
		trees.Add(number, entry, parent, callID)
		return nil
	})
}
