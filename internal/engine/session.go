package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// Session is a conversation whose host appends each message itself, and keeps no
// history of its own. It is safe for concurrent use. A mistake of the host's
// gives recall.ErrInvalid.
type Session struct {
	engine  *Engine
	id      Identity
	options Options
	blank   *wire.Request // in the session's format, with nothing in it

	// These are used only inside a step.
	past     past
	held     held
	path     *plan.Path          // nil until it has been loaded
	writes   []*transcript.Entry // those on the path that write a note or answer a write
	erasures int                 // the session's count when the path was read
	viewed   *viewed             // the last view, until something is appended
	fixed    int                 // tokens beside the messages of the last view
}

// Session opens a session, which need not be stored yet.
func (e *Engine) Session(ctx context.Context, id Identity, api transcript.API, o Options) (*Session, error) {
	if id.Session == "" {
		return nil, invalid("session id", errors.New("it is empty"))
	}
	blank, err := wire.Blank(api, []byte("{}"))
	if err != nil {
		return nil, invalid("API", err)
	}
	o.Log = o.Log.With("session", id.Session)
	s := &Session{engine: e, id: id, options: o, blank: blank}
	if err := s.step(ctx, func(*Conversation) error { return nil }, nil); err != nil {
		return nil, err
	}
	return s, nil
}

func invalid(what string, cause error) error {
	return fmt.Errorf("%w %s: %w", recall.ErrInvalid, what, cause)
}

// step runs work on the path as the store now has it. A host's steps on one
// session follow one another, since each builds on the one before, even if the
// session was opened twice. If the store cannot be read, step runs fromMemory
// instead, where there is one.
func (s *Session) step(ctx context.Context, work, fromMemory func(*Conversation) error) error {
	c, done := s.engine.open(s.id.Owner, s.id.Session)
	defer done()
	select {
	case c.host <- struct{}{}:
		defer func() { <-c.host }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := s.sync(ctx, c)
	switch {
	case err == nil:
		return work(c)
	case isErased(err):
		s.past, s.held, s.path, s.writes, s.viewed = past{}, held{}, nil, nil, nil
	case fromMemory != nil && s.path != nil && ctx.Err() == nil:
		s.options.Log.Warn("the store failed, so nothing new is folded", "cause", err)
		return fromMemory(c)
	}
	return err
}

// sync reads the path again if another writer has moved the leaf or erased
// something. The past is read first, so that an erasure in between is noticed next time.
func (s *Session) sync(ctx context.Context, c *Conversation) error {
	p, err := c.sync(ctx)
	if p.loaded {
		s.past = p
	}
	if s.past.cursor.Erasures != s.erasures {
		s.path, s.held, s.erasures = nil, held{}, s.past.cursor.Erasures
	}
	switch {
	case err != nil:
		return err
	case store.SessionInfo{Expires: p.expires}.Expired(time.Now()):
		return fmt.Errorf("%w session: it is past its retention", transcript.ErrExpired)
	case s.path != nil && p.leaf == s.leaf():
		return nil
	}
	s.path = nil // it is of no use, even if reading fails
	entries, err := s.engine.Lineage(ctx, s.id.Owner, s.id.Session)
	if err != nil && !errors.Is(err, transcript.ErrNotFound) {
		return err
	}
	foreign := func(e *transcript.Entry) bool { return e.API != s.blank.API || e.Wire == nil && e.Raw != nil }
	if slices.ContainsFunc(entries, foreign) {
		return invalid("API", fmt.Errorf("the stored session is not a list of %s messages", s.blank.API))
	}
	s.path, s.writes, s.viewed = plan.NewPath(s.options.Counter), nil, nil
	s.extend(entries)
	// Read now, so that a view can be had if the store fails later. A view tries again.
	_, _ = c.recordsFor(ctx, s.path, p.records, s.erasures, &s.held)
	return nil
}

func (s *Session) extend(entries []*transcript.Entry) {
	for _, e := range entries {
		s.path.Append(e)
		if slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return clients.Is(ev.Tool, notes.WriteTool) }) {
			s.writes = append(s.writes, s.path.Entries()[len(s.path.Entries())-1])
		}
	}
}

func (s *Session) leaf() transcript.ID { return leafOf(s.path.Entries()) }

func leafOf(path []*transcript.Entry) transcript.ID {
	if len(path) == 0 {
		return transcript.ID{}
	}
	return path[len(path)-1].ID
}
