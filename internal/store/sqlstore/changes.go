package sqlstore

import (
	"context"
	"fmt"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/transcript"
)

// Changes implements [store.Follower].
func (s *Store) Changes(ctx context.Context, owner, session string, since store.Cursor) (changes store.Changes, err error) {
	err = s.read(ctx, func(c *conn) error {
		changes = store.Changes{}
		var number int64
		next := &changes.Next
		err := c.Query(`SELECT s.number, s.leaf, s.expires,
				(SELECT max(number) FROM records WHERE session = s.number),
				(SELECT max(number) FROM requests WHERE session = s.number), s.extra
			FROM owners o JOIN sessions s ON s.owner = o.number WHERE o.name = ? AND s.id = ?`, []any{owner, session}, func(r *Row) error {
			number, changes.Leaf, changes.Expires, next.Record, next.Request = r.Int64(), r.ID(), r.Time(), r.Int64(), r.Int64()
			state := r.extra()
			next.Erasures = state.Erasures
			return erasedSession(session, state.Erased)
		})
		if next.Erasures != since.Erasures {
			since = store.Cursor{}
		}
		if err == nil && next.Record > since.Record {
			changes.Records, err = c.outlines(number, since.Record)
		}
		if err == nil && next.Request > since.Request {
			changes.Requests, err = c.requests(number, since.Request, func(int64) (string, error) { return "", nil })
		}
		return err
	})
	return changes, err
}

// outlines gives a session's records after a number, as outlines. It unpacks only the text of hidden turns.
func (c *conn) outlines(session, after int64) ([]transcript.Record, error) {
	var records []transcript.Record
	var redactors []int
	err := c.Query(`SELECT anchor, kind, key, CASE WHEN kind = ? THEN packed END, time, detail
		FROM records WHERE session = ? AND number > ? ORDER BY number`, []any{string(transcript.HiddenRecord), session, after}, func(r *Row) error {
		record, redactor, err := c.readRecord(r)
		records, redactors = append(records, record.Outline()), append(redactors, redactor)
		return err
	})
	if err != nil {
		return nil, err
	}
	return records, c.redactStale(session, records, redactors)
}

// Fill implements [store.Follower].
func (s *Store) Fill(ctx context.Context, owner, session string, erasures int, outlines []*transcript.Record) (current bool, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) error {
		state, err := c.state(at.session)
		if err == nil {
			err = erasedSession(session, state.Erased)
		}
		if err != nil || state.Erasures != erasures {
			return err
		}
		records, err := c.recordsLike(at.session, outlines)
		for i := range records {
			*outlines[i] = records[i]
		}
		current = err == nil
		return err
	})
	return current, err
}

// recordsLike reads the record of each outline.
func (c *conn) recordsLike(session int64, outlines []*transcript.Record) ([]transcript.Record, error) {
	records, redactors, found := make([]transcript.Record, len(outlines)), make([]int, len(outlines)), 0
	err := c.QueryEach(`SELECT `+recordColumns+` FROM records WHERE session = ? AND anchor = ? AND kind = ? AND key = ?`, len(outlines),
		func(i int) []any {
			return []any{session, outlines[i].Anchor[:], string(outlines[i].Kind), outlines[i].Key}
		},
		func(i int, r *Row) (err error) {
			found++
			records[i], redactors[i], err = c.readRecord(r)
			return err
		})
	if err == nil && found < len(outlines) {
		err = fmt.Errorf("%w: a record is gone", codec.ErrDamaged)
	}
	if err == nil {
		err = c.redactStale(session, records, redactors)
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}
