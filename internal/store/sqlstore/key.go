package sqlstore

import "context"

// Key implements [store.Store].
func (s *Store) Key(ctx context.Context) (key []byte, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.Query(`SELECT value FROM meta WHERE name = 'key'`, nil, func(r *Row) error {
			key = []byte(r.String())
			return nil
		})
	})
	return key, err
}
