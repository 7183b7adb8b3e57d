package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	keyBytes = 32

	eventsOfSession = ` FROM entries n CROSS JOIN events e WHERE n.session = ? AND e.number >= n.number AND e.number < n.number + n.events `
)

// AdoptKey implements [store.Mover].
func (s *Store) AdoptKey(ctx context.Context, key []byte) (has bool, err error) {
	if len(key) != keyBytes {
		return false, fmt.Errorf("the store's key has %d bytes, want %d", len(key), keyBytes)
	}
	err = s.write(ctx, func(c *conn) error {
		err := c.Exec(`UPDATE meta SET value = ? WHERE name = 'key'
			AND NOT EXISTS (SELECT 1 FROM sessions) AND NOT EXISTS (SELECT 1 FROM tombstones)`, key)
		if err != nil {
			return err
		}
		return c.Query(`SELECT value FROM meta WHERE name = 'key'`, nil, func(r *Row) error {
			has = bytes.Equal(r.Bytes(), key)
			return nil
		})
	})
	return has, err
}

// Histories implements [store.Mover].
func (s *Store) Histories(ctx context.Context, owner string) (list []store.History, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.Query(`SELECT s.number, s.id, s.parent, s.created, s.extra FROM sessions s JOIN owners o ON o.number = s.owner
			WHERE o.name = ? ORDER BY s.number`, []any{owner}, func(r *Row) (err error) {
			number, h := r.Int64(), store.History{Session: r.String(), Parent: r.String(), Created: r.Time()}
			state := r.extra()
			h.Erasures, h.Erased = state.Erasures, state.Erased
			if h.Erasures > 0 {
				err = c.Query(`SELECT e.id`+eventsOfSession+`AND e.erased = 'expired' ORDER BY e.number`, []any{number}, func(r *Row) error {
					h.Expired = append(h.Expired, r.ID())
					return nil
				})
			}
			list = append(list, h)
			return err
		})
	})
	return list, err
}

// MergeHistory implements [store.Mover].
func (s *Store) MergeHistory(ctx context.Context, owner string, h store.History) error {
	return s.writeSession(ctx, owner, h.Session, func(c *conn, at place) error { return c.mergeHistory(at, h) })
}

func (c *conn) mergeHistory(at place, h store.History) error {
	if err := c.Exec(`UPDATE sessions SET created = ?1 WHERE number = ?2 AND created > ?1`, h.Created, at.session); err != nil {
		return err
	}
	current, err := c.catchUp(at.session, h.Erasures)
	for i := 0; current && err == nil && i < len(h.Expired); i++ {
		first, last := refRange(h.Expired[i])
		err = c.Exec(`UPDATE events SET erased = 'expired' WHERE owner = ? AND ref BETWEEN ? AND ? AND id = ? AND session = ? AND erased IS NOT NULL`,
			at.owner, first, last, h.Expired[i], at.session)
	}
	return err
}

// AddErased implements [store.Mover].
func (s *Store) AddErased(ctx context.Context, owner string, h store.History, entries []*transcript.Entry) error {
	session := transcript.Session{Owner: owner, ID: h.Session, Parent: h.Parent}
	if err := validate(session, entries); err != nil {
		return err
	}
	if h.Erased != purged && h.Erased != expired {
		return errors.New("the session was erased in an unknown way")
	}
	for _, e := range entries {
		for i := range e.Events {
			e.Events[i].Purged = true
		}
	}
	batch := prepare.Start(entries, runtime.GOMAXPROCS(0))
	return s.writeOwner(ctx, owner, func(c *conn) error {
		at, err := c.findSession(owner, h.Session)
		if err != nil {
			return err
		}
		if at.session != 0 {
			if state, err := c.state(at.session); err != nil || state.Erased != "" {
				return err
			}
			return fs.ErrExist
		}
		at, err = c.putSession(session)
		if err != nil {
			return err
		}
		if _, err := c.putEntries(at, batch.Entries, nil); err != nil {
			return err
		}
		h.Erasures = max(1, h.Erasures)
		if err := c.mergeHistory(at, h); err != nil {
			return err
		}
		return c.Exec(`UPDATE sessions SET events = 0, tool_calls = 0, extra = ? WHERE number = ?`,
			codec.Extra{Erasures: h.Erasures, Erased: h.Erased}.Encode(), at.session)
	})
}
