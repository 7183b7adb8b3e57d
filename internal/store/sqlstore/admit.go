package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// errErasedSince says that entries were prepared before an erasure that may cover them.
var errErasedSince = errors.New("the session had an erasure during the write")

// untilCurrent repeats a write that an erasure overtook.
func untilCurrent(write func() error) error {
	for {
		if err := write(); !errors.Is(err, errErasedSince) {
			return err
		}
	}
}

// erasedSession gives nil for a session that was not erased.
func erasedSession(id, how string) error {
	switch how {
	case "":
		return nil
	case purged:
		return fmt.Errorf("session %q is %w", id, transcript.ErrPurged)
	}
	return fmt.Errorf("session %q is %w", id, transcript.ErrExpired)
}

// state gives what erasures have left on a session's row.
func (c *conn) state(session int64) (state codec.Extra, err error) {
	err = c.Query(`SELECT extra FROM sessions WHERE number = ?`, []any{session}, func(r *Row) error {
		state = r.extra()
		return nil
	})
	return state, err
}

func (c *conn) setState(session int64, state codec.Extra) error {
	return c.Exec(`UPDATE sessions SET extra = ? WHERE number = ?`, optional(state.Encode()), session)
}

// admit gives a session's erasures, or a verdict if it may not be written.
func (c *conn) admit(at place, s transcript.Session) (erasures int, err error) {
	if at.session != 0 {
		state, err := c.state(at.session)
		if err != nil {
			return 0, err
		}
		return state.Erasures, erasedSession(s.ID, state.Erased)
	}
	g, err := c.graveyard(at.owner)
	if err != nil {
		return 0, err
	}
	for _, grave := range []struct{ session, how string }{{s.ID, purged}, {s.Parent, purged}, {s.ID, expired}} {
		if found, err := g.has(grave.session, wholeSession(grave.how)); err != nil {
			return 0, err
		} else if found {
			return 0, erasedSession(s.ID, grave.how)
		}
	}
	return 0, nil
}

// admitAgain is admit under the write lock, for entries that were prepared without it.
func (c *conn) admitAgain(owner string, s transcript.Session, prepared part) (place, error) {
	if prepared.refusal != nil {
		return place{}, prepared.refusal
	}
	at, err := c.findSession(owner, s.ID)
	if err != nil {
		return at, err
	}
	now, err := c.admit(at, s)
	if IsVerdict(err) || err == nil && now != prepared.erasures {
		return at, errErasedSince
	}
	return at, err
}

// catchUp raises a session's erasures to those of a copy from another store. It
// reports false if the session has had more.
func (c *conn) catchUp(session int64, erasures int) (current bool, err error) {
	state, err := c.state(session)
	if err != nil || state.Erasures >= erasures {
		return state.Erasures == erasures, err
	}
	state.Erasures = erasures
	return true, c.setState(session, state)
}

// MarkPurged implements [store.Eraser].
func (s *Store) MarkPurged(ctx context.Context, owner, session string, entries []*transcript.Entry) error {
	return s.read(ctx, func(c *conn) error {
		at, err := c.findSession(owner, session)
		if err != nil {
			return err
		}
		missing, err := c.appendMissing(nil, at, entries)
		if err != nil {
			return err
		}
		return c.markPurged(at, session, missing)
	})
}

// markPurged sets Purged on those of a session's new events that have a tombstone.
// Bookkeeping may repeat a text in any form, so after a purge all of it counts.
func (c *conn) markPurged(at place, session string, entries []*transcript.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	g, err := c.graveyard(at.owner)
	if err != nil {
		return err
	}
	if some, err := g.has(session, somePurged); err != nil || !some {
		return err
	}
	var fetchErr error
	ancestors := lineageOf(entries)
	ancestors.fetch = func(id transcript.ID) *transcript.Entry {
		e, err := c.outline(at, id)
		fetchErr = cmp.Or(fetchErr, err)
		return e
	}
	for _, e := range entries {
		// All are judged before any is marked, since a mark changes how its neighbours are known.
		gone := make([]bool, len(e.Events))
		for i := range e.Events {
			gone[i], err = g.covers(session, e, i, ancestors)
			if err := cmp.Or(err, fetchErr); err != nil {
				return err
			}
		}
		for i := range e.Events {
			e.Events[i].Purged = e.Events[i].Purged || gone[i]
		}
	}
	return nil
}

// covers reports whether event i must stay out of the session.
func (g graveyard) covers(session string, e *transcript.Entry, i int, ancestors lineage) (bool, error) {
	if e.Bookkeeping() {
		return true, nil
	}
	id := identify(e, i, ancestors.before(e))
	if gone, err := g.has(session, id.covered()...); err != nil || gone {
		return gone, err
	}
	if gone, err := g.has(session, id.place...); err != nil || !gone {
		return false, err
	}
	// If the purged one is already on its path, this is the same words said again.
	return !ancestors.follows(e, func(a *transcript.Entry) bool { return a.Digest == e.Digest && a.HasPurged() }), nil
}

// outline gives a stored entry's place, digest and events, or nil if the session has none with that id.
func (c *conn) outline(at place, id transcript.ID) (e *transcript.Entry, err error) {
	// A ref that collided is longer, so each length is tried.
	for n := 0; err == nil && e == nil && (n == 0 || id.Ref(n) != id.Ref(n-1)); n++ {
		err = c.Query(`SELECT n.parent, n.role, n.digest, `+eventColumns+`
			FROM events head CROSS JOIN entries n CROSS JOIN events e LEFT JOIN bodies b ON b.number = e.body
			WHERE head.owner = ? AND head.ref = ? AND head.id = ? AND n.number = head.number
				AND e.number >= n.number AND e.number < n.number + n.events ORDER BY e.number`, []any{at.owner, string(id.Ref(n)), id}, func(r *Row) error {
			if e == nil {
				e = &transcript.Entry{ID: id}
			}
			e.Parent, e.Role = r.ID(), transcript.Role(r.String())
			copy(e.Digest[:], r.Bytes())
			e.Events = append(e.Events, c.readEvent(r))
			return nil
		})
	}
	return e, err
}

// keptPrompt gives "" for a prompt that was purged from the session.
func (c *conn) keptPrompt(at place, session, prompt string) (string, error) {
	g, err := c.graveyard(at.owner)
	if err != nil || len(g.keys) == 0 {
		return prompt, err
	}
	if gone, err := g.has(session, textSubject(prompt)); err != nil || gone {
		return "", err
	}
	return prompt, nil
}
