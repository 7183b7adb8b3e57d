package sqlstore

import (
	"bytes"
	"context"
	"runtime"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Import implements [store.Store].
func (s *Store) Import(ctx context.Context, owner string, logs []store.Log, units []store.Unit) (added []int, err error) {
	s.imports.Add(1)
	defer s.imports.Add(-1)
	err = untilCurrent(func() (err error) {
		added, err = s.importOnce(ctx, owner, logs, units)
		return err
	})
	return added, err
}

// spareCores leaves one to each other import. The one that writes sets the pace
// of them all, so it must not wait for a core.
func (s *Store) spareCores() int { return runtime.GOMAXPROCS(0) - max(0, int(s.imports.Load())-1) }

func (s *Store) importOnce(ctx context.Context, owner string, logs []store.Log, units []store.Unit) ([]int, error) {
	batch, parts, err := s.prepareNew(ctx, owner, logs)
	if err != nil {
		return nil, err
	}
	added := make([]int, len(logs))
	err = s.writeOwner(ctx, owner, func(c *conn) error {
		number, err := c.putOwner(owner)
		if err != nil {
			return err
		}
		for i, log := range logs {
			if _, err := c.admitAgain(owner, log.Session, parts[i]); err != nil && parts[i].refusal == nil {
				return err
			}
		}
		bodies, err := c.putBodies(number, batch.Bodies)
		if err != nil {
			return err
		}
		for i, log := range logs {
			if parts[i].refusal != nil {
				continue
			}
			log.Session.Owner = owner
			at, err := c.putUnlessOlder(number, log.Session)
			if err != nil {
				return err
			}
			added[i], err = c.putEntries(at, batch.Entries[parts[i].start:parts[i].end], bodies)
			if err != nil {
				return err
			}
		}
		return c.putUnits(number, units)
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// putUnlessOlder lets an older copy only fill in the fields that say whose
// session it is, which the proxy may not have known.
func (c *conn) putUnlessOlder(owner int64, s transcript.Session) (place, error) {
	newer, err := c.number(`SELECT number FROM sessions
		WHERE owner = ? AND id = ? AND updated > ? AND (source_path = ?) IS NOT TRUE`, owner, s.ID, s.Updated, s.Source.Path)
	if err != nil {
		return place{}, err
	}
	if newer == 0 {
		return c.putSession(s)
	}
	return place{owner, newer}, c.Exec(`UPDATE sessions SET parent = coalesce(parent, ?), agent = coalesce(agent, ?),
			repo = coalesce(repo, ?), branch = coalesce(branch, ?), revision = coalesce(revision, ?), folder = coalesce(folder, ?)
		WHERE number = ?`,
		optional(s.Parent), optional(s.Agent), optional(s.Repo), optional(s.Branch), optional(s.Revision), optional(s.Folder), newer)
}

func (c *conn) putUnits(owner int64, units []store.Unit) error {
	for _, u := range units {
		err := c.Exec(`INSERT INTO units (owner, path, agent, size, modified, changed, inode, digest, settled, skipped)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (owner, path) DO UPDATE SET agent = ?3, size = ?4, modified = ?5, changed = ?6, inode = ?7,
				digest = ?8, settled = ?9, skipped = ?10`,
			owner, u.Path, optional(u.Agent), u.Stamp.Size, u.Stamp.Modified, u.Stamp.Changed, u.Stamp.Inode, u.Digest, u.Settled, u.Skipped)
		if err != nil {
			return err
		}
	}
	return nil
}

// Units implements [store.Store].
func (s *Store) Units(ctx context.Context, owner string) (units []store.Unit, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.Query(`SELECT path, agent, size, modified, changed, inode, digest, settled, skipped
			FROM units JOIN owners ON owners.number = owner WHERE name = ?`, []any{owner}, func(r *Row) error {
			units = append(units, store.Unit{
				Path: r.String(), Agent: r.String(),
				Stamp:  store.Stamp{Size: r.Int64(), Modified: r.Int64(), Changed: r.Int64(), Inode: r.Int64()},
				Digest: bytes.Clone(r.Bytes()), Settled: r.Bool(), Skipped: r.Bool(),
			})
			return nil
		})
	})
	return units, err
}
