package sqlstore

import (
	"context"
	"errors"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// shortEntryBytes is the most that a short entry takes in its row.
const shortEntryBytes = 1024

var errEnough = errors.New("the visitor has had enough")

// skim runs a query whose first argument is the session, until visit reports false.
func (s *Store) skim(ctx context.Context, owner, session, sql string, args []any, visit func(*conn, *Row) bool) error {
	return s.readSession(ctx, owner, session, func(c *conn, at place) error {
		err := c.Query(sql, append([]any{at.session}, args...), func(r *Row) error {
			if !visit(c, r) {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	})
}

// Skim implements [store.Skimmer].
func (s *Store) Skim(ctx context.Context, owner, session string, pick store.Pick, visit func(transcript.Event) bool) error {
	const sql = `SELECT ` + eventColumns + ` FROM entries n CROSS JOIN events e LEFT JOIN bodies b ON b.number = e.body AND ?2
		WHERE n.session = ?1 AND n.role IS NOT NULL AND e.number >= n.number AND e.number < n.number + n.events
			AND e.kind = ?3 AND (?4 OR e.origin = ?5) ORDER BY n.number, e.number`
	args := []any{!pick.WithoutText, string(pick.Kind), pick.Origin == "", string(pick.Origin)}
	return s.skim(ctx, owner, session, sql, args, func(c *conn, r *Row) bool { return visit(c.readEvent(r)) })
}

// Bookkeeping implements [store.Skimmer].
func (s *Store) Bookkeeping(ctx context.Context, owner, session string, maxBytes int, visit func([]byte) bool) error {
	const sql = `SELECT n.envelope FROM entries n CROSS JOIN events e
		WHERE n.session = ?1 AND n.role IS NULL AND n.events = 1 AND length(n.envelope) <= ?2
			AND e.number = n.number AND e.body IS NULL AND e.erased IS NULL ORDER BY n.number DESC`
	return s.skim(ctx, owner, session, sql, []any{min(maxBytes, shortEntryBytes)}, func(c *conn, r *Row) bool {
		envelope := r.Bytes()
		if codec.UnpackedSize(envelope) > uint64(maxBytes) {
			return true
		}
		e := transcript.Entry{Events: make([]transcript.Event, 1)}
		r.err = c.restore(&e, envelope)
		return r.err == nil && visit(e.Raw)
	})
}
