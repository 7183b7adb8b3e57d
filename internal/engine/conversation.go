package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// storeTimeout bounds how long an agent waits for our store.
const storeTimeout = 10 * time.Second

// errErasedSince says that records were refused because they may repeat what an
// erasure has just taken.
var errErasedSince = errors.New("part of the session was erased in the meantime")

func isErased(err error) bool {
	return errors.Is(err, transcript.ErrPurged) || errors.Is(err, transcript.ErrExpired)
}

// Conversation is one session while it is in use. The proxy's [Exchange], the
// library's [Session] and [Engine.Compact] all take the same steps on it:
//
//  1. sync reads what any process has stored since, and gives a copy of the past.
//  2. extend stores the entries that are new.
//  3. view plans what the model is sent, and stores the records that it needs.
//  4. reader answers the model's recall.
//  5. account learns from the reply, and queues the request's row.
//
// A caller works on its own copy of the past and its own path, so the mutex is
// held only to copy or update memory, and never over I/O. Two requests may
// therefore plan at once, just as two processes may. The store settles that:
// it takes the first fold, and the loser plans again with the winner's.
type Conversation struct {
	sessionKey
	engine *Engine
	writes *writeQueue
	host   chan struct{} // holds a value while a [Session] takes a step

	mu     sync.Mutex
	past   past
	idle   []*branch // the proxy's, the latest first
	warned []string
}

func newConversation(e *Engine, key sessionKey) *Conversation {
	return &Conversation{sessionKey: key, engine: e, writes: newWriteQueue(), host: make(chan struct{}, 1)}
}

// update changes the past under the mutex, and gives a copy of the result.
func (c *Conversation) update(change func(*past)) past {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.past)
	p := c.past
	p.records = slices.Clip(p.records)
	return p
}

func (c *Conversation) known() past { return c.update(func(*past) {}) }

// sync gives the past as the store now has it. If the store fails, it gives
// what is in memory with the error.
func (c *Conversation) sync(ctx context.Context) (past, error) {
	for {
		before := c.known()
		if !before.loaded {
			// Rows that were queued while no past was loaded can only be read back from the store.
			if err := c.writes.wait(ctx); err != nil {
				return before, err
			}
		}
		changes, err := c.engine.store.Changes(ctx, c.owner, c.session, before.cursor)
		if isErased(err) {
			c.forget()
		}
		if err != nil {
			return c.known(), err
		}
		overtaken := false // by another request's sync, which makes these changes stale
		p := c.update(func(p *past) {
			overtaken = p.cursor != before.cursor
			if !overtaken {
				p.apply(changes)
			}
		})
		if !overtaken {
			return p, nil
		}
	}
}

// forget drops all that memory holds of an erased session.
func (c *Conversation) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.past, c.idle = past{}, nil
}

// extend stores new entries under session, whose owner, id and times it fills in.
func (c *Conversation) extend(ctx context.Context, session transcript.Session, fresh []*transcript.Entry) error {
	if len(fresh) == 0 {
		return nil
	}
	now := time.Now()
	session.Owner, session.ID, session.Started, session.Updated = c.owner, c.session, now, now
	for _, e := range fresh {
		e.Time = now
	}
	_, err := c.engine.store.Append(ctx, session, fresh)
	return err
}

// addRecords stores records that were made from p, unless another writer's
// have beaten them. Either way it brings p up to date.
func (c *Conversation) addRecords(ctx context.Context, p *past, records ...transcript.Record) (won bool, err error) {
	erasures := p.cursor.Erasures
	for i := range records {
		records[i].Detail.Erasures = erasures
	}
	won, err = c.engine.store.AddRecords(ctx, c.owner, c.session, records)
	if err != nil {
		return false, err
	}
	if won {
		c.remember(p, records...)
		return true, nil
	}
	now, err := c.sync(ctx)
	if err != nil {
		return false, err
	}
	*p = now
	if p.cursor.Erasures != erasures {
		return false, errErasedSince
	}
	return false, nil
}

// remember adds this process's own records to p, and to what later requests see.
func (c *Conversation) remember(p *past, records ...transcript.Record) {
	c.update(func(shared *past) {
		if shared.loaded && shared.cursor.Erasures == p.cursor.Erasures {
			shared.addOwn(records)
		}
	})
	p.hiddenAt = slices.Clip(p.hiddenAt)
	p.addOwn(records)
}

// later queues a write, and warns if it fails.
func (c *Conversation) later(ctx context.Context, log *slog.Logger, write func(context.Context) error) {
	_, done := c.engine.open(c.owner, c.session) // so that the queue stays the session's only one
	finish := func(err error) {
		if err != nil && !isErased(err) {
			log.Warn("the store failed, so a reply was not recorded", "cause", err)
		}
		done()
	}
	err := c.writes.add(ctx, func() {
		ctx, cancel := context.WithTimeout(c.engine.background, storeTimeout)
		defer cancel()
		finish(write(ctx))
	})
	if err != nil {
		finish(err)
	}
}

// warnOnce logs a warning unless the session has had it.
func (c *Conversation) warnOnce(log *slog.Logger, warning string, args ...any) {
	c.mu.Lock()
	first := !slices.Contains(c.warned, warning)
	if first {
		c.warned = append(c.warned, warning)
	}
	c.mu.Unlock()
	if first {
		log.Warn(warning, args...)
	}
}

// size estimates the resident memory that the conversation takes.
func (c *Conversation) size() int64 {
	const emptyBytes, rowBytes = 4_000, 50
	c.mu.Lock()
	defer c.mu.Unlock()
	bytes := emptyBytes + rowBytes*len(c.past.sent)
	for i := range c.past.records {
		bytes += recordBytes + len(c.past.records[i].Text)
	}
	for i, b := range c.idle {
		bytes += b.bytesApartFrom(c.idle[:i])
	}
	return int64(bytes) * 3 / 2 // the allocator and the collector need room of their own
}
