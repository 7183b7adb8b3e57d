package sqlstore

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

func (c *conn) findOwner(name string) (int64, error) {
	return c.number(`SELECT number FROM owners WHERE name = ?`, name)
}

func (c *conn) putOwner(name string) (int64, error) {
	if owner, err := c.findOwner(name); err != nil || owner != 0 {
		return owner, err
	}
	// The writer of another session may be adding the same owner.
	if err := c.Exec(`INSERT INTO owners (name) VALUES (?) ON CONFLICT DO NOTHING`, name); err != nil {
		return 0, err
	}
	return c.findOwner(name)
}

func (c *conn) findSession(owner, id string) (at place, err error) {
	err = c.Query(`SELECT o.number, s.number FROM owners o LEFT JOIN sessions s ON s.owner = o.number AND s.id = ?
		WHERE o.name = ?`, []any{id, owner}, func(r *Row) error {
		at = place{r.Int64(), r.Int64()}
		return nil
	})
	return at, err
}

func unknownSession(id string) error {
	return fmt.Errorf("session %q is %w", id, transcript.ErrNotFound)
}

// writeSession locks one session, which must exist. change may be run again
// after a lost connection, so it sets its results and does not add to them.
func (s *Store) writeSession(ctx context.Context, owner, id string, change func(*conn, place) error) error {
	return s.writeUnder(ctx, Lock{Owner: owner, Session: id}, func(c *conn) error {
		at, err := c.findSession(owner, id)
		if err != nil {
			return err
		}
		if at.session == 0 {
			return unknownSession(id)
		}
		if _, err := c.admit(at, transcript.Session{ID: id}); err != nil {
			return err
		}
		return change(c, at)
	})
}

// readSession is read for a session. It does nothing if there is none.
func (s *Store) readSession(ctx context.Context, owner, id string, use func(*conn, place) error) error {
	return s.read(ctx, func(c *conn) error {
		at, err := c.findSession(owner, id)
		if err != nil || at.session == 0 {
			return err
		}
		return use(c, at)
	})
}

func (c *conn) putSession(s transcript.Session) (place, error) {
	at, err := c.findSession(s.Owner, s.ID)
	if err != nil {
		return at, err
	}
	return c.putSessionAt(at, s)
}

// putSessionAt is putSession for a caller that has looked for the session in this write.
func (c *conn) putSessionAt(at place, s transcript.Session) (_ place, err error) {
	if at.owner == 0 {
		at.owner, err = c.putOwner(s.Owner)
	}
	if err == nil && at.session == 0 {
		at.session, err = c.number(`INSERT INTO sessions (owner, id, created) VALUES (?, ?, ?) RETURNING number`, at.owner, s.ID, time.Now())
	}
	if err != nil {
		return at, err
	}
	return at, c.Exec(`UPDATE sessions SET
			parent = coalesce(?, parent), agent = coalesce(?, agent), model = coalesce(?, model),
			repo = coalesce(?, repo), branch = coalesce(?, branch), revision = coalesce(?, revision), folder = coalesce(?, folder),
			started = coalesce(?, started), updated = coalesce(?, updated), leaf = coalesce(?, leaf),
			source_path = coalesce(?, source_path), source_format = coalesce(?, source_format),
			source_offset = coalesce(?, source_offset), source_digest = coalesce(?, source_digest)
		WHERE number = ?`,
		optional(s.Parent), optional(s.Agent), optional(s.Model),
		optional(s.Repo), optional(s.Branch), optional(s.Revision), optional(s.Folder),
		s.Started, s.Updated, s.Leaf,
		optional(s.Source.Path), optional(s.Source.Format), nonzero(s.Source.Offset), nonempty(s.Source.Digest), at.session)
}

// Session implements [store.Store].
func (s *Store) Session(ctx context.Context, owner, id string) (store.SessionInfo, error) {
	list, err := s.sessions(ctx, `AND id = ?`, owner, id)
	if err != nil {
		return store.SessionInfo{}, err
	}
	if len(list) == 0 {
		return store.SessionInfo{}, unknownSession(id)
	}
	return list[0], nil
}

// Sessions implements [store.Store].
func (s *Store) Sessions(ctx context.Context, owner string) ([]store.SessionInfo, error) {
	return s.sessions(ctx, `ORDER BY coalesce(updated, started) IS NULL, coalesce(updated, started, created) DESC, sessions.number DESC`, owner)
}

// UNION ends any cycle of parents.
const selectFamily = `WITH RECURSIVE family (id) AS (SELECT id FROM sessions WHERE owner = ?1 AND id = ?2
	UNION SELECT s.id FROM family f CROSS JOIN sessions s WHERE s.owner = ?1 AND s.parent = f.id)
	SELECT id FROM family`

// Family implements [store.Store].
func (s *Store) Family(ctx context.Context, owner, id string) (ids []string, err error) {
	err = s.readSession(ctx, owner, id, func(c *conn, at place) error {
		return c.Query(selectFamily, []any{at.owner, id}, func(r *Row) error {
			ids = append(ids, r.String())
			return nil
		})
	})
	return ids, err
}

func (s *Store) sessions(ctx context.Context, clause string, args ...any) (list []store.SessionInfo, err error) {
	const all = `SELECT name, id, parent, agent, model, repo, branch, revision, folder, started, updated, leaf,
			source_path, source_format, source_offset, source_digest, events, tool_calls, folds, expires, sessions.extra
		FROM sessions JOIN owners ON owners.number = owner WHERE name = ? `
	err = s.read(ctx, func(c *conn) error {
		return c.Query(all+clause, args, func(r *Row) error {
			list = append(list, store.SessionInfo{
				Session: transcript.Session{
					Owner: r.String(), ID: r.String(), Parent: r.String(), Agent: r.String(), Model: r.String(),
					Repo: r.String(), Branch: r.String(), Revision: r.String(), Folder: r.String(),
					Started: r.Time(), Updated: r.Time(), Leaf: r.ID(),
					Source: transcript.Source{Path: r.String(), Format: r.String(), Offset: r.Int64(), Digest: bytes.Clone(r.Bytes())},
				},
				Events: r.Int(), ToolCalls: r.Int(), Folds: r.Int(), Expires: r.Time(),
			})
			if r.extra().Erased != "" {
				list = list[:len(list)-1]
			}
			return nil
		})
	})
	return list, err
}

// Expire implements [store.Store]. The zero time means never.
func (s *Store) Expire(ctx context.Context, owner, session string, at time.Time) error {
	// A time too early for an integer would sort after every other in SQL.
	if epoch := time.Unix(0, 0); !at.IsZero() && at.Before(epoch) {
		at = epoch
	}
	return s.writeSession(ctx, owner, session, func(c *conn, p place) error {
		return c.Exec(`UPDATE sessions SET expires = ? WHERE number = ?`, at, p.session)
	})
}
