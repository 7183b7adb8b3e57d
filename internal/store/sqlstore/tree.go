package sqlstore

import (
	"github.com/unelide/unelide/internal/store/rank"
	"github.com/unelide/unelide/internal/transcript"
)

// trees reads the shape of a session's log.
func (c *conn) trees(session int64) (*rank.Trees, error) {
	trees := rank.NewTrees()
	var entry transcript.ID
	return trees, c.Query(`SELECT e.number, e.number = n.number, e.id, n.parent, CASE WHEN e.kind = 'call' THEN e.call_id END
		FROM entries n CROSS JOIN events e WHERE e.number >= n.number AND e.number < n.number + n.events
		AND n.session = ? AND n.role IS NOT NULL ORDER BY n.number, e.number`, []any{session}, func(r *Row) error {
		number, first, id, parent, callID := r.Int64(), r.Bool(), r.ID(), r.ID(), r.String()
		if first {
			entry = id
		}
		trees.Add(number, entry, parent, callID)
		return nil
	})
}
