package sqlstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

var errLostRace = errors.New("another writer stored the record first")

// AddRecords implements [store.Store].
func (s *Store) AddRecords(ctx context.Context, owner, session string, records []transcript.Record) (won bool, err error) {
	if len(records) == 0 {
		return true, nil
	}
	details, texts := make([][]byte, len(records)), make([][]byte, len(records))
	folds, size := 0, 0
	for i, r := range records {
		detail := storedDetail{Detail: r.Detail}
		if r.Time.IsZero() { // it is new, and no copy
			detail.Redactor = redact.Version
		}
		details[i], err = json.Marshal(detail)
		if err != nil {
			return false, err
		}
		texts[i] = codec.Pack([]byte(r.Text))
		size += len(texts[i])
		if r.Kind == transcript.FoldRecord {
			folds++
		}
	}
	err = s.writeSession(ctx, owner, session, func(c *conn, at place) error {
		// What was made before an erasure may repeat what that took.
		if current, err := c.catchUp(at.session, records[0].Detail.Erasures); err != nil || !current {
			return cmp.Or(err, errLostRace)
		}
		now := time.Now()
		for i, r := range records {
			number, err := c.number(`INSERT INTO records (session, anchor, kind, key, time, detail, packed) VALUES (?, ?, ?, ?, ?, ?, ?)
				ON CONFLICT DO NOTHING RETURNING number`,
				at.session, r.Anchor[:], string(r.Kind), r.Key, cmp.Or(r.Time, now), string(details[i]), texts[i])
			if err != nil {
				return err
			}
			if number == 0 {
				return errLostRace
			}
		}
		if err := c.addBytes(at.owner, size); err != nil {
			return err
		}
		return c.Exec(`UPDATE sessions SET folds = folds + ? WHERE number = ?`, folds, at.session)
	})
	if errors.Is(err, errLostRace) {
		return false, nil
	}
	return err == nil, err
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, owner, session string) (records []transcript.Record, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) (err error) {
		var redactors []int
		records, redactors, err = c.storedRecords(at.session)
		if err != nil {
			return err
		}
		return c.redactStale(at.session, records, redactors)
	})
	return records, err
}

// redactStale makes records fit to be shown, given the version of the redactor that wrote each.
func (c *conn) redactStale(session int64, records []transcript.Record, redactors []int) error {
	var stale []*transcript.Record
	for i := range records {
		if redactors[i] < redact.Version && records[i].Text != "" {
			stale = append(stale, &records[i])
		}
	}
	return c.redactAgain(session, stale)
}

const recordColumns = `anchor, kind, key, packed, time, detail`

// readRecord reads recordColumns, and gives the version of the redactor that wrote them.
func (c *conn) readRecord(r *Row) (record transcript.Record, redactor int, err error) {
	record = transcript.Record{Anchor: r.ID(), Kind: transcript.RecordKind(r.String()), Key: r.String(), Text: c.readText(r), Time: r.Time()}
	var detail storedDetail
	err = json.Unmarshal(r.Bytes(), &detail)
	record.Detail = detail.Detail
	return record, detail.Redactor, err
}

// storedRecords gives a session's records as they were written.
func (c *conn) storedRecords(session int64) (records []transcript.Record, redactors []int, err error) {
	err = c.Query(`SELECT `+recordColumns+` FROM records WHERE session = ? ORDER BY number`, []any{session}, func(r *Row) error {
		record, redactor, err := c.readRecord(r)
		records, redactors = append(records, record), append(redactors, redactor)
		return err
	})
	return records, redactors, err
}

// AddRequest implements [store.Store].
func (s *Store) AddRequest(ctx context.Context, owner, session string, q transcript.Request) error {
	prompt, tools := prepare.NewBody(q.Prompt), prepare.NewBody(q.Tools)
	return s.writeSession(ctx, owner, session, func(c *conn, at place) error {
		if kept, err := c.keptPrompt(at, session, q.Prompt); err != nil {
			return err
		} else if kept != q.Prompt {
			prompt = prepare.NewBody(kept)
		}
		bodies, err := c.findOrPutBodies(at.owner, prompt, tools)
		if err == nil {
			err = c.addBytes(at.owner, rowBytes)
		}
		if err != nil {
			return err
		}
		return c.Exec(`INSERT INTO requests (session, leaf, window_id, api, model, prompt, tools, settings, full_tokens, view_tokens,
				input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, time)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			at.session, q.Leaf, q.Window, optional(q.API), optional(q.Model), bodies[prompt], bodies[tools], optional(q.Settings),
			q.FullTokens, q.ViewTokens, q.Usage.Input, q.Usage.CacheRead, q.Usage.CacheWrite, q.Usage.Output, q.Time)
	})
}

// Requests implements [store.Store].
func (s *Store) Requests(ctx context.Context, owner, session string) (requests []transcript.Request, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) (err error) {
		requests, err = c.requests(at.session, 0, c.bodyText)
		return err
	})
	return requests, err
}

func (c *conn) requests(session, after int64, bodyText func(int64) (string, error)) (requests []transcript.Request, err error) {
	// Most requests repeat the prompt and tools, so they share the strings.
	texts := map[int64]string{}
	text := func(r *Row) string {
		body := r.Int64()
		if _, ok := texts[body]; !ok && r.err == nil {
			texts[body], r.err = bodyText(body)
		}
		return texts[body]
	}
	err = c.Query(`SELECT leaf, window_id, api, model, prompt, tools, settings, full_tokens, view_tokens,
				input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, time
			FROM requests WHERE session = ? AND number > ? ORDER BY number`, []any{session, after}, func(r *Row) error {
		requests = append(requests, transcript.Request{
			Leaf: r.ID(), Window: r.Int(), API: transcript.API(r.String()), Model: r.String(),
			Prompt: text(r), Tools: text(r), Settings: r.String(), FullTokens: r.Int(), ViewTokens: r.Int(),
			Usage: transcript.Usage{Input: r.Int(), CacheRead: r.Int(), CacheWrite: r.Int(), Output: r.Int()},
			Time:  r.Time(),
		})
		return nil
	})
	return requests, err
}
