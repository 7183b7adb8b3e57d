package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// Entries are read in batches, so that no snapshot stays open while the caller
// works and memory doesn't grow with the session.
const (
	batchEntries = 512
	batchBytes   = 4 << 20
)

var errBatchFull = errors.New("the batch is full")

const (
	eventColumns = `e.id, e.ref, e.kind, e.origin, b.packed, e.tool, e.call_id, e.call,
		e.status, e.exit, e.has_exit, e.images, e.opaque_tokens, e.display_chars, e.extra, e.erased IS NOT NULL`
	eventTables = ` FROM events e LEFT JOIN bodies b ON b.number = e.body `
)

// readEvent reads eventColumns.
func (c *conn) readEvent(r *Row) transcript.Event {
	ev := transcript.Event{
		ID: r.ID(), Ref: transcript.Ref(r.String()), Kind: transcript.Kind(r.String()), Origin: transcript.Origin(r.String()),
		Text: c.readText(r), Tool: r.String(), CallID: r.String(), Call: r.ID(),
		Outcome: transcript.Outcome{Status: transcript.Status(r.String()), Exit: r.Int(), HasExit: r.Bool()},
		Images:  r.Int(), OpaqueTokens: r.Int(), DisplayChars: r.Int(),
	}
	extra := r.extra()
	ev.Handle, ev.Documents, ev.Purged = string(extra.Handle), extra.Documents, r.Bool()
	return ev
}

func (r *Row) extra() codec.Extra {
	x, err := codec.DecodeExtra(r.String())
	if err != nil {
		r.err = err
	}
	return x
}

// Entries implements [store.Store].
func (s *Store) Entries(ctx context.Context, owner, session string) iter.Seq2[*transcript.Entry, error] {
	return func(yield func(*transcript.Entry, error) bool) {
		for after, more := int64(0), true; more; {
			var batch []*transcript.Entry
			size := 0
			more = false
			err := s.readSession(ctx, owner, session, func(c *conn, at place) error {
				err := c.eachEntry(at, after, func(number int64, e *transcript.Entry) error {
					batch, after, size = append(batch, e), number, size+len(e.Raw)
					more = len(batch) == batchEntries || size >= batchBytes
					if more {
						return errBatchFull
					}
					return nil
				})
				if more {
					return nil
				}
				return err
			})
			for _, e := range batch {
				if !yield(e, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// Path implements [store.Store].
func (s *Store) Path(ctx context.Context, owner, session string, leaf transcript.ID) (path []*transcript.Entry, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) error {
		path = nil
		numbers, err := c.pathTo(at, leaf)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(numbers, batchEntries) {
			err := c.entriesWhere(`number IN LIST(?) ORDER BY number`, []any{batch}, func(_ int64, e *transcript.Entry) error {
				path = append(path, e)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return path, err
}

// pathTo gives the numbers of the entries from the root to leaf. A parent is stored before its children.
func (c *conn) pathTo(at place, leaf transcript.ID) (numbers []int64, err error) {
	err = c.Query(`SELECT n.number, e.id, n.parent FROM entries n CROSS JOIN events e
		WHERE n.session = ? AND e.number = n.number ORDER BY n.number DESC`, []any{at.session}, func(r *Row) error {
		number, id, parent := r.Int64(), r.ID(), r.ID()
		if id == leaf {
			numbers, leaf = append(numbers, number), parent
		}
		return nil
	})
	slices.Reverse(numbers)
	return numbers, err
}

func (c *conn) eachEntry(at place, after int64, visit func(number int64, e *transcript.Entry) error) error {
	return c.entriesWhere(`session = ? AND number > ? ORDER BY number LIMIT ?`, []any{at.session, after, batchEntries}, visit)
}

func (c *conn) entriesWhere(clauses string, args []any, visit func(number int64, e *transcript.Entry) error) error {
	return c.Query(`SELECT number, events, parent, role, api, reply, folder, compacts, kept, extra, digest, envelope
		FROM entries WHERE `+clauses, args, func(r *Row) error {
		number, count := r.Int64(), r.Int64()
		e := &transcript.Entry{
			Parent: r.ID(), Role: transcript.Role(r.String()), API: transcript.API(r.String()),
			Reply: r.String(), Folder: r.String(), Compacts: r.Bool(), Kept: r.Int(), Pinned: r.extra().Pinned,
		}
		copy(e.Digest[:], r.Bytes())
		err := c.Query(`SELECT e.time, `+eventColumns+eventTables+`WHERE e.number >= ? AND e.number < ? ORDER BY e.number`,
			[]any{number, number + count}, func(r *Row) error {
				e.Time, e.Events = r.Time(), append(e.Events, c.readEvent(r))
				return nil
			})
		if err != nil {
			return err
		}
		if count == 0 || int64(len(e.Events)) != count {
			return fmt.Errorf("%w: entry %d lacks events", codec.ErrDamaged, number)
		}
		e.ID = e.Events[0].ID
		if err := c.restore(e, r.Bytes()); err != nil {
			return fmt.Errorf("event %s: %w", e.Events[0].Ref, err)
		}
		return visit(number, e)
	})
}

// restore sets an entry's bytes from its events' texts and its row's envelope.
func (c *conn) restore(e *transcript.Entry, stored []byte) error {
	envelope, err := c.unpack(stored)
	if err != nil {
		return err
	}
	return codec.Restore(e, envelope)
}

// Event implements [store.Store].
func (s *Store) Event(ctx context.Context, scope store.Scope, ref transcript.Ref) (found store.Found, err error) {
	err = s.read(ctx, func(c *conn) error {
		var number, entry int64
		verdict := transcript.ErrNotFound
		err := c.Query(`SELECT e.number, e.entry, s.id, e.erased, s.expires <= ?
			FROM owners o JOIN events e ON e.owner = o.number JOIN sessions s ON s.number = e.session
			WHERE o.name = ? AND e.ref = ?`, []any{time.Now(), scope.Owner, string(ref)}, func(r *Row) error {
			number, entry = r.Int64(), r.Int64()
			switch session, erased, expired := r.String(), r.String(), r.Bool(); {
			case !scope.All && !slices.Contains(scope.Sessions, session):
			case erased == "purged":
				verdict = transcript.ErrPurged
			case erased != "" || expired:
				verdict = transcript.ErrExpired
			default:
				verdict = nil
			}
			return nil
		})
		if err != nil {
			return err
		}
		if !scope.Leaf.IsZero() && !errors.Is(verdict, transcript.ErrNotFound) {
			path, err := c.path(scope)
			if err != nil {
				return err
			}
			if !slices.Contains(path, entry) {
				verdict = transcript.ErrNotFound
			}
		}
		if verdict != nil {
			return fmt.Errorf("ref %s is %w", ref, verdict)
		}
		found, err = c.found(number)
		return err
	})
	return found, err
}

// path gives the numbers of the scope's leaf and its ancestors.
func (c *conn) path(scope store.Scope) (entries []int64, err error) {
	if scope.All || len(scope.Sessions) != 1 {
		return nil, nil
	}
	at, err := c.findSession(scope.Owner, scope.Sessions[0])
	if err != nil {
		return nil, err
	}
	// Parents are stored first, so one pass backwards meets them all.
	next := scope.Leaf
	err = c.Query(`SELECT n.number, head.id, n.parent FROM entries n CROSS JOIN events head
		WHERE head.number = n.number AND n.session = ? ORDER BY n.number DESC`, []any{at.session}, func(r *Row) error {
		if number, id, parent := r.Int64(), r.ID(), r.ID(); id == next {
			entries, next = append(entries, number), parent
		}
		return nil
	})
	return entries, err
}

func (c *conn) found(event int64) (f store.Found, err error) {
	err = c.Query(`SELECT `+eventColumns+`, s.id, head.id, e.role, e.time`+eventTables+`
		JOIN sessions s ON s.number = e.session JOIN events head ON head.number = e.entry
		WHERE e.number = ?`, []any{event}, func(r *Row) error {
		f = store.Found{Event: c.readEvent(r), Session: r.String(), Entry: r.ID(), Role: transcript.Role(r.String()), Time: r.Time()}
		return nil
	})
	return f, err
}
