package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

const lockWait = "30s"

// begin starts a write. Locks are taken from the widest to the narrowest, so
// writers cannot deadlock. Those above the one that is asked for are shared.
func (c *conn) begin(lock sqlstore.Lock) error {
	// Each statement must see what was committed while this one waited.
	if err := c.Exec("BEGIN ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	// A replica that vanishes must not keep its locks.
	if err := c.Exec("SET LOCAL idle_in_transaction_session_timeout = '60s'"); err != nil {
		return err
	}
	if lock.Store {
		// Another replica's upgrade takes as long as the store is large.
		return c.lock(false, "store")
	}
	err := errors.Join(c.Exec("SET LOCAL lock_timeout = '"+lockWait+"'"), c.lock(true, "store"), c.lock(lock.Session != "", "owner", lock.Owner))
	if err != nil || lock.Session == "" {
		return err
	}
	return c.lock(false, "session", lock.Owner, lock.Session)
}

func (c *conn) LockLog(owner int64) error { return c.lock(false, "log", strconv.FormatInt(owner, 10)) }

// lock takes an advisory lock, since the rows that it guards may not exist yet.
// Such locks span the database, so the schema is part of the key.
func (c *conn) lock(shared bool, names ...string) error {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	key := int64(binary.BigEndian.Uint64(sum[:]))
	if shared {
		return c.Exec(`SELECT pg_advisory_xact_lock_shared(hashtextextended(current_schema(), ?))`, key)
	}
	return c.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(current_schema(), ?))`, key)
}

// LastEvent gives each owner a range of numbers, so that owners never wait for
// one another.
func (c *conn) LastEvent(owner int64) (int64, error) {
	base := owner << sqlstore.OwnerShift
	last, err := sqlstore.Number(c, `SELECT max(number) FROM events WHERE number BETWEEN ? AND ?`, base, base+1<<sqlstore.OwnerShift-1)
	return max(base, last), err
}
