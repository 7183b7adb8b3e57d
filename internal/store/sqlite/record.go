package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/unelide/unelide/internal/store/codec"
	"github.com/unelide/unelide/internal/store/prepare"
	"github.com/unelide/unelide/internal/transcript"
)

// AddRecords implements [store.Store].
func (s *Store) AddRecords(ctx context.Context, owner, session string, records []transcript.Record) (won bool, err error) {
	if len(records) == 0 {
		return true, nil
	}
	details, texts := make([][]byte, len(records)), make([][]byte, len(records))
	folds := 0
	for i, r := range records {
		if details[i], err = json.Marshal(r.Detail); err != nil {
			return false, err
		}
		texts[i] = codec.Pack([]byte(r.Text))
		if r.Kind == transcript.FoldRecord {
			folds++
		}
	}
	err = s.writeSession(ctx, owner, session, func(c *conn, at place) error {
		now := time.Now()
		for i, r := range records {
			err := c.exec(`INSERT INTO records (session, anchor, kind, key, time, detail, packed) VALUES (?, ?, ?, ?, ?, ?, ?)`,
				at.session, r.Anchor[:], string(r.Kind), r.Key, now, string(details[i]), texts[i])
			if err != nil {
				return err
			}
		}
		return c.exec(`UPDATE sessions SET folds = folds + ? WHERE number = ?`, folds, at.session)
	})
	if errors.Is(err, sqlite3.CONSTRAINT_UNIQUE) {
		return false, nil
	}
	return err == nil, err
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, owner, session string) (records []transcript.Record, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) error {
		return c.query(`SELECT anchor, kind, key, packed, time, detail FROM records WHERE session = ? ORDER BY number`,
			[]any{at.session}, func(r *row) error {
				records = append(records, transcript.Record{
					Anchor: r.id(), Kind: transcript.RecordKind(r.string()), Key: r.string(), Text: r.unpacked(), Time: r.time(),
				})
				return json.Unmarshal(r.bytes(), &records[len(records)-1].Detail)
			})
	})
	return records, err
}

// AddRequest implements [store.Store].
func (s *Store) AddRequest(ctx context.Context, owner, session string, q transcript.Request) error {
	prompt, tools := prepare.NewBody(q.Prompt), prepare.NewBody(q.Tools)
	return s.writeSession(ctx, owner, session, func(c *conn, at place) error {
		bodies, err := c.putBodies(at.owner, []*prepare.Body{prompt, tools})
		if err != nil {
			return err
		}
		return c.exec(`INSERT INTO requests (session, leaf, window_id, api, model, prompt, tools, settings, full_tokens, view_tokens,
				input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, time)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			at.session, q.Leaf, q.Window, optional(q.API), optional(q.Model), bodies[prompt], bodies[tools], optional(q.Settings),
			q.FullTokens, q.ViewTokens, q.Usage.Input, q.Usage.CacheRead, q.Usage.CacheWrite, q.Usage.Output, q.Time)
	})
}

// Requests implements [store.Store].
func (s *Store) Requests(ctx context.Context, owner, session string) (requests []transcript.Request, err error) {
	err = s.readSession(ctx, owner, session, func(c *conn, at place) error {
		// Most requests repeat the prompt and tools, so they share the strings.
		texts := map[int64]string{}
		text := func(r *row) string {
			body := r.int64()
			if _, ok := texts[body]; !ok && r.err == nil {
				texts[body], r.err = c.bodyText(body)
			}
			return texts[body]
		}
		return c.query(`SELECT leaf, window_id, api, model, prompt, tools, settings, full_tokens, view_tokens,
				input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, time
			FROM requests WHERE session = ? ORDER BY number`, []any{at.session}, func(r *row) error {
			requests = append(requests, transcript.Request{
				Leaf: r.id(), Window: r.int(), API: transcript.API(r.string()), Model: r.string(),
				Prompt: text(r), Tools: text(r), Settings: r.string(), FullTokens: r.int(), ViewTokens: r.int(),
				Usage: transcript.Usage{Input: r.int(), CacheRead: r.int(), CacheWrite: r.int(), Output: r.int()},
				Time:  r.time(),
			})
			return nil
		})
	})
	return requests, err
}
