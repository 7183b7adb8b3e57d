package sqlite

import "context"

// Key implements [store.Store].
func (s *Store) Key(ctx context.Context) (key []byte, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.query(`SELECT value FROM meta WHERE name = 'key'`, nil, func(r *row) error {
			key = []byte(r.string())
			return nil
		})
	})
	return key, err
}
