package sqlstore

import (
	"context"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Owners implements [store.Owners].
func (s *Store) Owners(ctx context.Context) (names []string, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.Query(`SELECT name FROM owners ORDER BY name`, nil, func(r *Row) error {
			names = append(names, r.String())
			return nil
		})
	})
	return names, err
}

// AddToken implements [store.Owners].
func (s *Store) AddToken(ctx context.Context, t store.Token) error {
	return s.writeOwner(ctx, t.Owner, func(c *conn) error {
		owner, err := c.putOwner(t.Owner)
		if err != nil {
			return err
		}
		return c.Exec(`INSERT INTO access_tokens (hash, owner, name, created, revoked) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (hash) DO UPDATE SET revoked = coalesce(access_tokens.revoked, excluded.revoked)`,
			t.Hash[:], owner, t.Name, t.Created, t.Revoked)
	})
}

// Token implements [store.Owners].
func (s *Store) Token(ctx context.Context, hash store.TokenHash) (store.Token, error) {
	list, err := s.tokens(ctx, `WHERE t.hash = ?`, hash[:])
	if err != nil {
		return store.Token{}, err
	}
	if len(list) == 0 {
		return store.Token{}, fmt.Errorf("the access token is %w", transcript.ErrNotFound)
	}
	return list[0], nil
}

// Tokens implements [store.Owners].
func (s *Store) Tokens(ctx context.Context) ([]store.Token, error) {
	return s.tokens(ctx, `ORDER BY t.created, t.hash`)
}

func (s *Store) tokens(ctx context.Context, clause string, args ...any) (list []store.Token, err error) {
	const all = `SELECT o.name, t.name, t.created, t.revoked, t.hash FROM access_tokens t JOIN owners o ON o.number = t.owner `
	err = s.read(ctx, func(c *conn) error {
		return c.Query(all+clause, args, func(r *Row) error {
			t := store.Token{Owner: r.String(), Name: r.String(), Created: r.Time(), Revoked: r.Time()}
			copy(t.Hash[:], r.Bytes())
			list = append(list, t)
			return nil
		})
	})
	return list, err
}
