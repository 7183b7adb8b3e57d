package sqlstore

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
)

// A tombstone's digest opens with its key, so that it holds in any store.
const (
	tombstoneKeyBytes = 16
	tombstoneBytes    = tombstoneKeyBytes + sha256.Size
)

// How an event or a session was erased.
const (
	purged  = "purged"
	expired = "expired"
)

func (s subject) digest(key []byte, session string) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range []string{session, s.kind, s.value} {
		mac.Write(append(binary.AppendUvarint(nil, uint64(len(part))), part...))
	}
	return mac.Sum(slices.Clip(key))
}

// graveyard is one owner's tombstones.
type graveyard struct {
	*conn
	owner int64
	keys  [][]byte // one for each store that they came from
}

func (c *conn) graveyard(owner int64) (graveyard, error) {
	g := graveyard{conn: c, owner: owner}
	for after := []byte{0}; ; {
		var key []byte
		err := c.Query(`SELECT digest FROM tombstones WHERE owner = ? AND digest > ? ORDER BY digest LIMIT 1`,
			[]any{owner, after}, func(r *Row) error {
				key = make([]byte, tombstoneKeyBytes)
				copy(key, r.Bytes())
				return nil
			})
		if err != nil || key == nil {
			return g, err
		}
		g.keys, after = append(g.keys, key), slices.Concat(key, bytes.Repeat([]byte{0xff}, tombstoneBytes))
	}
}

// has reports whether any of subjects has a tombstone.
func (g graveyard) has(session string, subjects ...subject) (bool, error) {
	for _, key := range g.keys {
		for _, s := range subjects {
			found, err := g.number(`SELECT owner FROM tombstones WHERE owner = ? AND digest = ?`, g.owner, s.digest(key, session))
			if err != nil || found != 0 {
				return found != 0, err
			}
		}
	}
	return false, nil
}

// tombstoneKey derives an owner's key, so that an export gives away no other.
func (c *conn) tombstoneKey(owner string) (key []byte, err error) {
	err = c.Query(`SELECT value FROM meta WHERE name = 'key'`, nil, func(r *Row) error {
		mac := hmac.New(sha256.New, r.Bytes())
		mac.Write([]byte("tombstones\x00" + owner))
		key = mac.Sum(nil)[:tombstoneKeyBytes]
		return nil
	})
	return key, err
}

func (c *conn) putTombstone(owner int64, digest []byte, at time.Time) error {
	if at.IsZero() {
		at = time.Now()
	}
	return c.Exec(`INSERT INTO tombstones (owner, digest, time) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, owner, digest, at)
}

// Tombstones implements [store.Eraser].
func (s *Store) Tombstones(ctx context.Context, owner string) (list []store.Tombstone, err error) {
	err = s.read(ctx, func(c *conn) error {
		list = nil
		return c.Query(`SELECT digest, time FROM tombstones JOIN owners ON owners.number = owner WHERE name = ? ORDER BY digest`,
			[]any{owner}, func(r *Row) error {
				list = append(list, store.Tombstone{Digest: bytes.Clone(r.Bytes()), Time: r.Time()})
				return nil
			})
	})
	return list, err
}

// AddTombstones implements [store.Eraser].
func (s *Store) AddTombstones(ctx context.Context, owner string, tombstones []store.Tombstone) error {
	for _, t := range tombstones {
		if len(t.Digest) != tombstoneBytes {
			return fmt.Errorf("a tombstone has %d bytes, want %d", len(t.Digest), tombstoneBytes)
		}
	}
	return s.writeOwner(ctx, owner, func(c *conn) error {
		number, err := c.putOwner(owner)
		for i := 0; err == nil && i < len(tombstones); i++ {
			err = c.putTombstone(number, tombstones[i].Digest, tombstones[i].Time)
		}
		return err
	})
}
