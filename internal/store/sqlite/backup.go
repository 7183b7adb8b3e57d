package sqlite

import "context"

// CopyTo writes the store as it is at one moment into the empty file at the
// absolute path. The copy has no free pages, and writers don't wait for it.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	return s.db.withConn(ctx, func(c *conn) error { return c.Exec(`VACUUM INTO ?`, path) })
}
