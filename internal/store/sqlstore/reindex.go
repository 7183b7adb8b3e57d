package sqlstore

import (
	"context"
	"errors"
	"slices"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

// An index that an older redactor or splitter fed is rebuilt in place, a few
// bodies in each write, so that other writers wait for one batch at most and
// search answers all along. A rebuild starts by raising the versions in meta and
// adding the row "reindexed", which holds the last body that is done. So any
// process can carry on from there, and one that is stopped loses nothing.

const (
	reindexBatchBytes  = 1 << 20
	reindexBatchBodies = 1024
)

// indexState is what meta says of the search index.
type indexState struct {
	redactor, splitter int // the oldest that have fed it
	rebuilding         bool
	reindexed          int64
}

func (x indexState) older() bool { return x.redactor < redact.Version || x.splitter < terms.Version }
func (x indexState) newer() bool { return x.redactor > redact.Version || x.splitter > terms.Version }

// stale reports whether some bodies may have an older program's terms.
func (x indexState) stale() bool { return x.older() || x.rebuilding }

func (c *conn) indexState() (x indexState, err error) {
	// Every append asks, and for a list of names SQLite would build a table.
	err = c.Query(`SELECT name, value FROM meta`, nil, func(r *Row) error {
		switch r.String() {
		case "redactor":
			x.redactor = r.Int()
		case "terms":
			x.splitter = r.Int()
		case "reindexed":
			x.rebuilding, x.reindexed = true, r.Int64()
		}
		return nil
	})
	return x, err
}

func (c *conn) setMeta(name string, value int64) error {
	return c.Exec(`INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

func (c *conn) setIndexVersions(redactor, splitter int) error {
	return errors.Join(c.setMeta("redactor", int64(redactor)), c.setMeta("terms", int64(splitter)))
}

// admitOlderTerms makes a newer program rebuild what this one adds to the index.
func (c *conn) admitOlderTerms() error {
	x, err := c.indexState()
	if err != nil || !x.newer() {
		return err
	}
	return c.setIndexVersions(min(x.redactor, redact.Version), min(x.splitter, terms.Version))
}

// reindexMeanwhile rebuilds the index until it is done or the store is closed.
// A failure leaves the rest to Reindex, or to the next process.
func (s *Store) reindexMeanwhile(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.stopReindex, s.reindexEnded = cancel, make(chan struct{})
	go func() {
		defer close(s.reindexEnded)
		_ = s.reindex(ctx)
	}()
}

// Reindex implements [store.Store].
func (s *Store) Reindex(ctx context.Context, starting func()) error {
	x, err := s.indexState(ctx)
	if err != nil || !x.stale() || s.db.ReadOnly() {
		return err
	}
	starting()
	if s.reindexEnded != nil {
		select {
		case <-s.reindexEnded:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.reindex(ctx)
}

func (s *Store) indexState(ctx context.Context) (x indexState, err error) {
	err = s.read(ctx, func(c *conn) (err error) {
		x, err = c.indexState()
		return err
	})
	return x, err
}

func (s *Store) reindex(ctx context.Context) error {
	// The versions are looked at only here. An older program that keeps writing
	// lowers them again, and must not send the rebuild back to its start each time.
	err := s.write(ctx, func(c *conn) error {
		x, err := c.indexState()
		if err != nil || !x.older() {
			return err
		}
		return errors.Join(c.setIndexVersions(redact.Version, terms.Version), c.setMeta("reindexed", 0))
	})
	for more := true; more && err == nil; {
		more, err = s.reindexNext(ctx)
	}
	return err
}

// reindexNext does one batch, or ends the rebuild if no body is left.
func (s *Store) reindexNext(ctx context.Context) (more bool, err error) {
	var before indexState
	var batch termBatch
	err = s.read(ctx, func(c *conn) (err error) {
		before, err = c.indexState()
		if err == nil && before.rebuilding {
			batch, err = c.indexedAfter(before.reindexed)
		}
		return err
	})
	if err != nil || !before.rebuilding {
		return false, err
	}
	if len(batch.numbers) == 0 {
		if err := s.db.AfterReindex(ctx); err != nil {
			return false, err
		}
		return false, s.write(ctx, func(c *conn) error {
			return c.Exec(`DELETE FROM meta WHERE name = 'reindexed' AND value = ?`, before.reindexed)
		})
	}
	prepare.Split(batch.bodies, s.spareCores())
	return true, s.write(ctx, func(c *conn) error {
		now, err := c.indexState()
		if err != nil || !now.rebuilding || now.reindexed != before.reindexed {
			return err // Another process got there first.
		}
		return c.replaceTerms(batch)
	})
}

// termBatch is some bodies of the index, in order.
type termBatch struct {
	numbers []int64
	bodies  []*prepare.Body
}

// indexedAfter gives a damaged body no text, so that it holds up no other.
func (c *conn) indexedAfter(after int64) (batch termBatch, err error) {
	size := 0
	err = c.Query(`SELECT number, hash, packed FROM bodies WHERE in_search AND number > ? ORDER BY number LIMIT ?`,
		[]any{after, reindexBatchBodies}, func(r *Row) error {
			body := &prepare.Body{Searchable: true}
			batch.numbers, batch.bodies = append(batch.numbers, r.Int64()), append(batch.bodies, body)
			copy(body.Hash[:], r.Bytes())
			text, err := c.unpack(r.Bytes())
			if err != nil && !errors.Is(err, codec.ErrDamaged) {
				return err
			}
			body.Text = string(text)
			size += len(body.Text)
			if size >= reindexBatchBytes {
				return errBatchFull
			}
			return nil
		})
	if errors.Is(err, errBatchFull) {
		err = nil
	}
	return batch, err
}

// replaceTerms passes over the bodies that were erased since the batch was read.
// The hash tells those whose number has passed to another text.
func (c *conn) replaceTerms(batch termBatch) error {
	var numbers []int64
	var fresh [][]byte
	err := c.QueryEach(`SELECT number FROM bodies WHERE number = ? AND hash = ? AND in_search`, len(batch.numbers),
		func(i int) []any { return []any{batch.numbers[i], batch.bodies[i].Hash[:]} },
		func(i int, r *Row) error {
			numbers, fresh = append(numbers, r.Int64()), append(fresh, batch.bodies[i].Terms())
			return nil
		})
	if err != nil {
		return err
	}
	if err := errors.Join(c.BeforeErasure(), c.admitOlderTerms()); err != nil {
		return err
	}
	if err := c.Retire(numbers); err != nil {
		return err
	}
	for i, number := range numbers {
		if err := c.Index(number, fresh[i]); err != nil {
			return err
		}
	}
	return c.setMeta("reindexed", slices.Max(batch.numbers))
}

// rebuildIndex makes the index anew in one write, for when the old one is
// damaged. The caller has locked the store, and calls AfterErasure afterwards.
func (c *conn) rebuildIndex(cores int) error {
	if err := errors.Join(c.BeforeErasure(), c.ClearIndex()); err != nil {
		return err
	}
	for after := int64(0); ; {
		batch, err := c.indexedAfter(after)
		if err != nil {
			return err
		}
		if len(batch.numbers) == 0 {
			return errors.Join(c.setIndexVersions(redact.Version, terms.Version), c.Exec(`DELETE FROM meta WHERE name = 'reindexed'`))
		}
		prepare.Split(batch.bodies, cores)
		for i, body := range batch.bodies {
			after = batch.numbers[i]
			if err := c.Index(after, body.Terms()); err != nil {
				return err
			}
		}
	}
}
