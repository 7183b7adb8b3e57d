package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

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
	engine *Engine
	id     Identity
	policy Policy
	blank  *wire.Request // in the session's format, with nothing in it

	mu     sync.Mutex
	past   *past // nil until it has been loaded
	path   *plan.Path
	writes []*transcript.Entry // those on the path that write a note or answer a write
	viewed *viewed             // the last view, until something is appended
	fixed  int                 // tokens beside the messages of the last view
	warned bool

	erasures int // that the session had had when the path was read
}

// Session opens a session, which need not be stored yet.
func (e *Engine) Session(ctx context.Context, id Identity, api transcript.API, p Policy) (*Session, error) {
	if id.Session == "" {
		return nil, invalid("session id", errors.New("it is empty"))
	}
	blank, err := wire.Blank(api, []byte("{}"))
	if err != nil {
		return nil, invalid("API", err)
	}
	p.Log = p.Log.With("session", id.Session)
	s := &Session{engine: e, id: id, policy: p, blank: blank}
	if err := s.locked(ctx, func() error { return nil }); err != nil {
		return nil, err
	}
	return s, nil
}

func invalid(what string, cause error) error {
	return fmt.Errorf("%w %s: %w", recall.ErrInvalid, what, cause)
}

// locked runs work alone, on the path as the store now has it.
func (s *Session) locked(ctx context.Context, work func() error) error {
	return s.lockedOr(ctx, work, nil)
}

// lockedOr runs fromMemory instead, if there is one, when the store cannot be read.
func (s *Session) lockedOr(ctx context.Context, work, fromMemory func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The host may have opened the session twice.
	c := s.engine.live.get(sessionKey{s.id.Owner, s.id.Session})
	c.mu.Lock()
	defer c.mu.Unlock()

	err := s.catchUp(ctx)
	switch {
	case err == nil:
		return work()
	case isErased(err):
		s.past, s.path, s.writes, s.viewed = nil, nil, nil, nil
	case fromMemory != nil && s.past != nil && ctx.Err() == nil:
		s.policy.Log.Warn("the store failed, so nothing new is folded", "cause", err)
		return fromMemory()
	}
	return err
}

func (s *Session) catchUp(ctx context.Context) error {
	p := cmp.Or(s.past, &past{owner: s.id.Owner, session: s.id.Session})
	changes, err := s.engine.catchUp(ctx, p)
	switch {
	case err != nil:
		return err
	case expired(store.SessionInfo{Expires: changes.Expires}):
		return fmt.Errorf("%w session: it is past its retention", transcript.ErrExpired)
	case s.past == nil || changes.Leaf != s.leaf() || changes.Next.Erasures != s.erasures:
		s.past = nil // what is in memory is of no use, even if this fails
		return s.load(ctx)
	}
	return nil
}

func (s *Session) load(ctx context.Context) error {
	s.engine.Flush()
	// The past comes first, so that an erasure in between is noticed next time.
	p, err := s.engine.loadPast(ctx, s.id.Owner, s.id.Session)
	if err != nil {
		return err
	}
	entries, err := s.engine.Lineage(ctx, s.id.Owner, s.id.Session)
	if err != nil && !errors.Is(err, transcript.ErrNotFound) {
		return err
	}
	foreign := func(e *transcript.Entry) bool { return e.API != s.blank.API || e.Wire == nil && e.Raw != nil }
	if slices.ContainsFunc(entries, foreign) {
		return invalid("API", fmt.Errorf("the stored session is not a list of %s messages", s.blank.API))
	}
	s.past, s.path, s.writes, s.viewed = p, plan.NewPath(s.policy.Counter), nil, nil
	s.erasures = p.cursor.Erasures
	s.extend(entries)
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
