package sqlstore

import "context"

// rowBytes is what an event or a request counts for, beside its bodies.
const rowBytes = 256

// StoredBytes implements [store.Owners].
func (s *Store) StoredBytes(ctx context.Context, owner string) (n int64, err error) {
	err = s.read(ctx, func(c *conn) error {
		n, err = c.number(`SELECT bytes FROM owners WHERE name = ?`, owner)
		return err
	})
	return n, err
}

// addBytes keeps an owner's running count. It locks the owner's row until the
// commit, so a writer that needs LockLog takes that first.
func (c *conn) addBytes(owner int64, n int) error {
	if n == 0 {
		return nil
	}
	return c.Exec(`UPDATE owners SET bytes = bytes + ? WHERE number = ?`, n, owner)
}

// recountBytes sets the running count from what is left after an erasure. The
// caller holds the owner's lock.
func (c *conn) recountBytes(owner int64) error {
	total := int64(0)
	for _, part := range []struct {
		sql  string
		unit int64
	}{
		{`SELECT sum(length(packed)) FROM bodies WHERE owner = ?`, 1},
		{`SELECT sum(length(packed)) FROM blocks WHERE owner = ?`, 1},
		{`SELECT sum(length(e.envelope)) FROM sessions s JOIN entries e ON e.session = s.number WHERE s.owner = ?`, 1},
		{`SELECT sum(length(r.packed)) FROM sessions s JOIN records r ON r.session = s.number WHERE s.owner = ?`, 1},
		{`SELECT count(*) FROM events WHERE owner = ? AND erased IS NULL`, rowBytes},
		{`SELECT count(*) FROM sessions s JOIN requests q ON q.session = s.number WHERE s.owner = ?`, rowBytes},
	} {
		n, err := c.number(part.sql, owner)
		if err != nil {
			return err
		}
		total += n * part.unit
	}
	return c.Exec(`UPDATE owners SET bytes = ? WHERE number = ?`, total, owner)
}
