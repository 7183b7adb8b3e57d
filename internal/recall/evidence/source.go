package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// Scope is what the host lets a request see.
type Scope struct {
	Owner       string
	Agent, Repo string // by default the asking session's
	Asking      string // left out, with its sub-agents
	Revision    string // sessions at it count however old they are
	AllAgents   bool
	Sessions    int // how many recent ones count; 0 for DefaultSessions
}

// Source answers requests within one scope.
type Source struct {
	Store    store.Store
	Scope    Scope
	MaxChars int       // of a packet's JSON; 0 for DefaultChars
	Now      time.Time // zero for the clock's
	Allow    recall.Allow
	Provider Provider // nil for the store

	// Pending, if set, counts by agent the transcripts that are not imported yet.
	Pending func(context.Context) (map[string]int, error)
}

// selection is a scope, resolved.
type selection struct {
	Scope
	sessions []store.SessionInfo // the latest first
	leftOut  int
}

// Ask gives the evidence. It fails with recall.ErrInvalid for a bad request,
// and with ErrScope.
func (s Source) Ask(ctx context.Context, req Request) (Answer, error) {
	if err := req.validate(); err != nil {
		return Answer{}, err
	}
	s.MaxChars = cmp.Or(s.MaxChars, DefaultChars)
	if s.MaxChars < LeastChars {
		return Answer{}, fmt.Errorf("%w size: a packet needs at least %d characters", recall.ErrInvalid, LeastChars)
	}
	if s.Now.IsZero() {
		s.Now = time.Now()
	}
	if s.Provider != nil {
		return s.askProvider(ctx, req)
	}
	return s.answer(ctx, req, s.entries, false)
}

// sessionReader gives the entries of a session that the host allows.
type sessionReader func(ctx context.Context, session string) ([]*transcript.Entry, error)

// answer chooses among the store's sessions, and makes a packet of them. cut says
// that read leaves some text out.
func (s Source) answer(ctx context.Context, req Request, read sessionReader, cut bool) (Answer, error) {
	chosen, err := s.resolve(ctx)
	if err != nil {
		return Answer{}, err
	}
	if err := chosen.only(req.Session); err != nil {
		return Answer{}, err
	}
	var h History
	for _, info := range slices.Backward(chosen.sessions) {
		entries, err := read(ctx, info.ID)
		if err != nil {
			return Answer{}, err
		}
		h.Add(info.Session, entries)
	}
	freshness := s.freshness(ctx, chosen)
	if cut {
		freshness.Status = "incomplete"
	}
	packet := h.Packet(req, freshness, s.MaxChars, s.Now)
	key, err := s.Store.Key(ctx)
	if err != nil {
		return Answer{}, err
	}
	return Answer{packet, newReceipt(key, chosen, req, packet)}, nil
}

// Readable gives the sessions whose refs a packet may hold.
func (s Source) Readable(ctx context.Context) (store.Scope, error) {
	chosen, err := s.resolve(ctx)
	scope := store.Scope{Owner: s.Scope.Owner}
	for _, info := range chosen.sessions {
		scope.Sessions = append(scope.Sessions, info.ID)
	}
	return scope, err
}

func (s Source) resolve(ctx context.Context) (selection, error) {
	all, err := s.Store.Sessions(ctx, s.Scope.Owner)
	if err != nil {
		return selection{}, err
	}
	chosen := selection{Scope: s.Scope}
	var own []string
	if chosen.Asking != "" {
		i := slices.IndexFunc(all, func(info store.SessionInfo) bool { return info.ID == chosen.Asking })
		if i < 0 {
			return selection{}, fmt.Errorf("%w: the asking session is not stored", ErrScope)
		}
		chosen.Agent, chosen.Repo = cmp.Or(chosen.Agent, all[i].Agent), cmp.Or(chosen.Repo, all[i].Repo)
		chosen.Revision = cmp.Or(chosen.Revision, all[i].Revision)
		own, err = s.Store.Family(ctx, chosen.Owner, chosen.Asking)
		if err != nil {
			return selection{}, err
		}
	}
	if chosen.Agent == "" || chosen.Repo == "" {
		return selection{}, fmt.Errorf("%w: the agent and the repository must both be known", ErrScope)
	}

	known, recent := chosen.Asking != "", cmp.Or(chosen.Sessions, DefaultSessions)
	atRevision, parents := recent, map[string]bool{}
	var subagents []store.SessionInfo
	for _, info := range all {
		// A repository is matched as it is printed, too.
		if info.Repo != chosen.Repo && redact.Text(info.Repo) != chosen.Repo || info.Agent != chosen.Agent && !chosen.AllAgents {
			continue
		}
		known = true
		switch {
		case slices.Contains(own, info.ID):
			continue
		case !info.Expires.IsZero() && info.Expires.Before(cmp.Or(s.Now, time.Now())):
			chosen.leftOut++
			continue
		case info.Parent != "" && slices.ContainsFunc(all, func(p store.SessionInfo) bool { return p.ID == info.Parent && p.Repo == info.Repo }):
			subagents = append(subagents, info)
			continue
		case recent > 0:
			recent--
		case atRevision > 0 && info.Revision != "" && info.Revision == chosen.Revision:
			atRevision--
		default:
			chosen.leftOut++
			continue
		}
		chosen.sessions, parents[info.ID] = append(chosen.sessions, info), true
	}
	if !known {
		return selection{}, fmt.Errorf("%w: no session has that agent and repository", ErrScope)
	}
	// A sub-agent is as recent as the session that it worked for.
	for _, info := range slices.Backward(subagents) {
		if parents[info.Parent] || recent > 0 {
			chosen.sessions, parents[info.ID] = append(chosen.sessions, info), true
		} else {
			chosen.leftOut++
		}
	}
	slices.SortStableFunc(chosen.sessions, func(a, b store.SessionInfo) int { return b.Updated.Compare(a.Updated) })
	return chosen, nil
}

// entries reads a session, less what the host's check refuses.
func (s Source) entries(ctx context.Context, session string) (all []*transcript.Entry, err error) {
	for e, err := range s.Store.Entries(ctx, s.Scope.Owner, session) {
		if err != nil {
			return nil, err
		}
		if e.Bookkeeping() || e.Reply == transcript.SpillFile {
			continue
		}
		e.Raw, e.Wire = nil, nil
		if s.Allow != nil {
			e.Events = slices.DeleteFunc(e.Events, func(ev transcript.Event) bool { return s.Allow(ctx, session, string(ev.Ref)) != nil })
		}
		all = append(all, e)
	}
	return all, nil
}

func (s Source) freshness(ctx context.Context, chosen selection) Freshness {
	f := Freshness{Status: "fresh", SessionsLeftOut: chosen.leftOut}
	var unsure error
	if s.Pending != nil {
		var byAgent map[string]int
		byAgent, unsure = s.Pending(ctx)
		for agent, n := range byAgent {
			if agent == chosen.Agent || chosen.AllAgents {
				f.PendingTranscripts += n
			}
		}
	}
	switch {
	case f.PendingTranscripts > 0 || unsure != nil:
		f.Status = "stale"
	case f.SessionsLeftOut > 0:
		f.Status = "incomplete"
	}
	return f
}
