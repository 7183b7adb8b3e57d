package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
)

// Inspector is a [Conn] to a database that can verify its own files.
type Inspector interface {
	// Inspect reports each fault in them, without any stored text.
	Inspect(report func(part store.Part, problem string)) error

	// IsDamage reports whether err comes from damaged files. The transaction
	// outlasts such an error.
	IsDamage(err error) bool
}

// checker takes a snapshot for each session and each step, so that a long check
// doesn't hold back the write-ahead log. No rule spans two snapshots.
type checker struct {
	*conn
	store.Checked
	at     store.Damage   // the owner and session in hand
	bodies map[int64]bool // those read, and whether search was asked for them
	probe  bool           // this program's terms are the index's
}

// Check implements [store.Checker].
func (s *Store) Check(ctx context.Context) (store.Checked, error) {
	k := &checker{bodies: map[int64]bool{}}
	step := func(part store.Part, what string, do func() error) error {
		return s.read(ctx, func(c *conn) error {
			k.conn, k.at = c, store.Damage{}
			return k.survive(do(), part, what)
		})
	}
	var sessions []int64
	if err := step(store.PartDatabase, "the database", k.database); err != nil {
		return k.Checked, err
	}
	err := step(store.PartDatabase, "the list of sessions", func() (err error) {
		sessions, err = k.numbers(`SELECT number FROM sessions ORDER BY owner, id`)
		return err
	})
	for i := 0; i < len(sessions) && err == nil; i++ {
		err = step(store.PartSession, fmt.Sprint("session row ", sessions[i]), func() error { return k.session(sessions[i]) })
	}
	if err == nil {
		err = step(store.PartDatabase, "some rows", k.strays)
	}
	if err == nil {
		err = step(store.PartBody, "some bodies", k.unusedBodies)
	}
	if err == nil {
		err = step(store.PartBlock, "some blocks", k.blocks)
	}
	if err == nil {
		err = step(store.PartSearch, "the search index", k.index)
	}
	k.Bodies = len(k.bodies)
	return k.Checked, err
}

func (k *checker) report(part store.Part, format string, args ...any) {
	d := k.at
	d.Part, d.Problem = part, fmt.Sprintf(format, args...)
	k.Damage = append(k.Damage, d)
}

// survive reports err if it is damage, and otherwise returns it.
func (k *checker) survive(err error, part store.Part, what string) error {
	inspector, ok := k.Conn.(Inspector)
	if err == nil || !errors.Is(err, codec.ErrDamaged) && (!ok || !inspector.IsDamage(err)) {
		return err
	}
	k.report(part, "%s cannot be read: %v", what, err)
	return nil
}

// numbers gives a query's first column, as far as it can be read.
func (c *conn) numbers(sql string, args ...any) (list []int64, err error) {
	err = c.Query(sql, args, func(r *Row) error {
		list = append(list, r.Int64())
		return nil
	})
	return list, err
}

func (k *checker) database() error {
	if inspector, ok := k.Conn.(Inspector); ok {
		err := inspector.Inspect(func(part store.Part, problem string) { k.report(part, "%s", problem) })
		if err := k.survive(err, store.PartDatabase, "some pages"); err != nil {
			return err
		}
	}
	size, err := k.number(`SELECT length(value) FROM meta WHERE name = 'key'`)
	if err != nil {
		return err
	}
	if size == 0 {
		k.report(store.PartDatabase, "the store's key is missing")
	}
	k.probe, err = k.sameTerms()
	return err
}

// strays finds the rows that no session leads to.
func (k *checker) strays() error {
	for _, link := range []struct{ table, column, target string }{
		{"entries", "session", "sessions"}, {"events", "entry", "entries"}, {"records", "session", "sessions"},
		{"requests", "session", "sessions"}, {"access_tokens", "owner", "owners"}, {"tombstones", "owner", "owners"},
	} {
		n, err := k.number(fmt.Sprintf(`SELECT count(*) FROM %s a WHERE NOT EXISTS (SELECT 1 FROM %s b WHERE b.number = a.%s)`,
			link.table, link.target, link.column))
		if n > 0 {
			k.report(store.PartDatabase, "rows of %s whose %s is missing: %d", link.table, link.column, n)
		}
		if err := k.survive(err, store.PartDatabase, "the table of "+link.table); err != nil {
			return err
		}
	}
	return nil
}
