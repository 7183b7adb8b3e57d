package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/transcript"
)

// place is a session's row and its owner's. Zero stands for no row.
type place struct{ owner, session int64 }

// Append implements [store.Store].
func (s *Store) Append(ctx context.Context, session transcript.Session, entries []*transcript.Entry) (added int, err error) {
	err = untilCurrent(func() (err error) {
		added, err = s.append(ctx, session, entries)
		return err
	})
	return added, err
}

func (s *Store) append(ctx context.Context, session transcript.Session, entries []*transcript.Entry) (added int, err error) {
	batch, parts, err := s.prepareNew(ctx, session.Owner, []store.Log{{Session: session, Entries: entries}})
	if err != nil {
		return 0, err
	}
	err = s.writeUnder(ctx, Lock{Owner: session.Owner, Session: session.ID}, func(c *conn) error {
		at, err := c.admitAgain(session.Owner, session, parts[0])
		if err != nil {
			return err
		}
		at, err = c.putSessionAt(at, session)
		if err != nil || len(batch.Entries) == 0 {
			return err
		}
		if err := c.LockLog(at.owner); err != nil {
			return err
		}
		bodies, err := c.putBodies(at.owner, batch.Bodies)
		if err == nil {
			added, err = c.putEntries(at, batch.Entries, bodies)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

func validate(session transcript.Session, entries []*transcript.Entry) error {
	if session.ID == "" {
		return errors.New("cannot store a session without an id")
	}
	for i, e := range entries {
		if len(e.Events) == 0 || e.ID.IsZero() || e.ID != e.Events[0].ID {
			return fmt.Errorf("cannot store entry %d: it has no events or is not sealed", i+1)
		}
	}
	return nil
}

// part is one log's share of a batch.
type part struct {
	start, end int   // of its entries
	erasures   int   // the session's count of them
	refusal    error // if the session was erased
}

// prepareNew readies what the store lacks, without the write lock. The writer
// looks again, since another may store the same in the meantime. It gives a part
// for each log.
func (s *Store) prepareNew(ctx context.Context, owner string, logs []store.Log) (batch *prepare.Batch, parts []part, err error) {
	for _, log := range logs {
		if err := validate(log.Session, log.Entries); err != nil {
			return nil, nil, err
		}
	}
	var at place
	var missing []*transcript.Entry
	err = s.read(ctx, func(c *conn) (err error) {
		for _, log := range logs {
			at, err = c.findSession(owner, log.Session.ID)
			if err != nil {
				return err
			}
			p := part{start: len(missing)}
			p.erasures, p.refusal = c.admit(at, log.Session)
			if p.refusal == nil {
				missing, err = c.appendMissing(missing, at, log.Entries)
			} else if !IsVerdict(p.refusal) {
				return p.refusal
			}
			if err == nil {
				err = c.markPurged(at, log.Session.ID, missing[p.start:])
			}
			if err != nil {
				return err
			}
			p.end = len(missing)
			parts = append(parts, p)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	batch = prepare.Start(missing, s.spareCores())
	if at.owner != 0 && len(batch.Bodies) > 0 {
		err = s.read(ctx, func(c *conn) error {
			_, err := c.findBodies(at.owner, batch.Bodies)
			return err
		})
	}
	if err != nil {
		return nil, nil, err
	}
	sessions := make([][]prepare.Entry, len(parts))
	for i, p := range parts {
		sessions[i] = batch.Entries[p.start:p.end]
	}
	batch.Finish(sessions, s.spareCores())
	return batch, parts, nil
}

func (c *conn) appendMissing(missing []*transcript.Entry, at place, entries []*transcript.Entry) ([]*transcript.Entry, error) {
	if at.session == 0 {
		return append(missing, entries...), nil
	}
	refs, err := c.readRefs(at, len(entries), func(i int) *transcript.Entry { return entries[i] })
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if stored, err := refs.assignAll(e); err != nil {
			return nil, err
		} else if !stored {
			missing = append(missing, e)
		}
	}
	return missing, nil
}

func (c *conn) putEntries(at place, entries []prepare.Entry, bodies map[*prepare.Body]int64) (added int, err error) {
	last, err := c.LastEvent(at.owner)
	if err != nil {
		return 0, err
	}
	refs, err := c.readRefs(at, len(entries), func(i int) *transcript.Entry { return entries[i].Entry })
	if err != nil {
		return 0, err
	}
	blocks := blockWriter{conn: c, owner: at.owner}
	events, calls, rows := 0, 0, 0
	for _, e := range entries {
		if stored, err := refs.assignAll(e.Entry); err != nil {
			return 0, err
		} else if stored {
			continue
		}
		envelope, err := blocks.column(e.Envelope)
		if err != nil {
			return 0, err
		}
		if err := c.putEntry(at, last+1, e, envelope, bodies, refs); err != nil {
			return 0, err
		}
		added, last = added+1, last+int64(len(e.Events))
		rows += len(e.Events)
		if e.Bookkeeping() {
			continue
		}
		events += len(e.Events)
		for i := range e.Events {
			if e.Events[i].Kind == transcript.Call {
				calls++
			}
		}
	}
	size, err := blocks.finish()
	if err != nil {
		return 0, err
	}
	if err := c.addBytes(at.owner, size+rows*rowBytes); err != nil {
		return 0, err
	}
	return added, c.Exec(`UPDATE sessions SET events = events + ?, tool_calls = tool_calls + ? WHERE number = ?`, events, calls, at.session)
}

// putEntry stores an entry whose first event has been given a free ref.
func (c *conn) putEntry(at place, number int64, e prepare.Entry, envelope []byte, bodies map[*prepare.Body]int64, refs *refs) error {
	for i := range e.Events {
		v := &e.Events[i]
		if i > 0 {
			if _, err := refs.assign(v); err != nil {
				return err
			}
		}
		refs.take(v)
		erased := ""
		if v.Purged {
			v = &transcript.Event{ID: v.ID, Ref: v.Ref, Kind: v.Kind, Origin: v.Origin, Tool: v.Tool, CallID: v.CallID, Call: v.Call, Outcome: v.Outcome}
			erased = purged
			// Records that come with an older copy of the session must be refused.
			if _, err := c.catchUp(at.session, 1); err != nil {
				return err
			}
		}
		role := e.Role
		if v.Kind == transcript.Result && !e.Bookkeeping() {
			role = transcript.Tool
		}
		err := c.Exec(`INSERT INTO events (number, owner, session, entry, body, searchable, time, role, id, ref, kind, origin,
				tool, call_id, call, status, exit, has_exit, images, opaque_tokens, display_chars, extra, erased)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			number+int64(i), at.owner, at.session, number, nonzero(bodies[e.Bodies[i]]), e.Searchable(i), e.Time, optional(role),
			v.ID, string(v.Ref), optional(v.Kind), optional(v.Origin), optional(v.Tool), optional(v.CallID), v.Call,
			optional(v.Outcome.Status), v.Outcome.Exit, v.Outcome.HasExit, v.Images, v.OpaqueTokens, v.DisplayChars,
			optional(codec.Extra{Handle: []byte(v.Handle), Documents: v.Documents}.Encode()), optional(erased))
		if err != nil {
			return err
		}
	}
	return c.Exec(`INSERT INTO entries (number, session, events, parent, digest, role, api, reply, folder, compacts, kept, envelope, extra)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		number, at.session, len(e.Events), e.Parent, e.Digest[:], optional(e.Role), optional(e.API), optional(e.Reply),
		optional(e.Folder), e.Compacts, e.Kept, envelope, optional(codec.Extra{Pinned: e.Pinned}.Encode()))
}
