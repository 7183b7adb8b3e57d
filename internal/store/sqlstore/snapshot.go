package sqlstore

import (
	"context"
	"errors"

	"github.com/unelide/unelide/internal/store"
)

// within is a [Dialect] whose every call runs in one open transaction.
type within struct {
	conn     Conn
	readOnly bool
}

func (w within) Read(_ context.Context, use func(Conn) error) error { return use(w.conn) }

func (w within) Write(_ context.Context, _ Lock, change func(Conn) error) error {
	if w.readOnly {
		return errors.New("a snapshot cannot be changed")
	}
	return change(w.conn)
}

func (within) AfterErasure(context.Context) error {
	return errors.New("an erasure needs a commit of its own")
}

func (w within) AfterReindex(ctx context.Context) error { return w.AfterErasure(ctx) }

func (w within) ReadOnly() bool { return w.readOnly }
func (within) Close() error     { return nil }

// Snapshot implements [store.Mover].
func (s *Store) Snapshot(ctx context.Context, use func(store.Store) error) error {
	return s.read(ctx, func(c *conn) error {
		// The first query fixes the moment. After it, a dialect never runs use again.
		if _, err := c.format(); err != nil {
			return err
		}
		return use(&Store{db: within{c.Conn, true}})
	})
}

// Together implements [store.Mover].
func (s *Store) Together(ctx context.Context, owner string, change func(store.Store) error) error {
	return s.writeOwner(ctx, owner, func(c *conn) error { return change(&Store{db: within{conn: c.Conn}}) })
}
