package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// A Provider reads earlier sessions from an index that is not ours. Its answer is
// not trusted to be in scope: a Source chooses from it as it does from the store.
type Provider interface {
	Name() string
	// Logs gives the sessions, the latest first, and reports whether it left any text out.
	Logs(ctx context.Context, want Wanted) (logs []store.Log, cut bool, err error)
}

// Wanted describes the sessions that a Provider is asked for.
type Wanted struct {
	Agent    string // empty for all
	Repo     string
	Folders  []string // that the store knows to be in the repository
	Sessions int
}

// provided shows a provider's sessions in place of the store's.
type provided struct {
	store.Store
	sessions []store.SessionInfo
}

func (p provided) Sessions(context.Context, string) ([]store.SessionInfo, error) {
	return p.sessions, nil
}

// askProvider is Ask, for a request that has been checked.
func (s Source) askProvider(ctx context.Context, req Request) (Answer, error) {
	if s.Scope.Owner != "" {
		return Answer{}, fmt.Errorf("%w: %s holds only the local user's history", ErrScope, s.Provider.Name())
	}
	stored, err := s.Store.Sessions(ctx, "")
	if err != nil {
		return Answer{}, err
	}
	want, asking, err := s.wanted(stored)
	if err != nil {
		return Answer{}, err
	}
	logs, cut, err := s.Provider.Logs(ctx, want)
	if err != nil {
		return Answer{}, err
	}
	offered, entries := provided{s.Store, asking}, map[string][]*transcript.Entry{}
	for _, log := range logs {
		info := store.SessionInfo{Session: log.Session, Events: len(log.Entries)}
		if i := slices.IndexFunc(stored, func(ours store.SessionInfo) bool { return ours.ID == info.ID }); i >= 0 {
			info.Expires = stored[i].Expires
		}
		offered.sessions, entries[info.ID] = append(offered.sessions, info), log.Entries
	}
	s.Store, s.Pending = offered, nil // the provider keeps its own index up to date
	read := func(ctx context.Context, session string) ([]*transcript.Entry, error) {
		return slices.DeleteFunc(entries[session], func(e *transcript.Entry) bool {
			return s.Allow != nil && s.Allow(ctx, session, string(e.Events[0].Ref)) != nil
		}), nil
	}
	answer, err := s.answer(ctx, req, read, cut)
	if err != nil {
		return Answer{}, err
	}
	answer.Receipt.Provider = s.Provider.Name()
	return answer, nil
}

// wanted also gives the asking session, if there is one.
func (s Source) wanted(stored []store.SessionInfo) (want Wanted, asking []store.SessionInfo, err error) {
	// One more for the asking session, and one to tell whether any were left out.
	want = Wanted{Agent: s.Scope.Agent, Repo: s.Scope.Repo, Sessions: cmp.Or(s.Scope.Sessions, DefaultSessions) + 2}
	if i := slices.IndexFunc(stored, func(info store.SessionInfo) bool { return info.ID == s.Scope.Asking }); i >= 0 {
		asking = []store.SessionInfo{stored[i]}
		want.Agent, want.Repo = cmp.Or(want.Agent, stored[i].Agent), cmp.Or(want.Repo, stored[i].Repo)
	}
	if want.Agent == "" || want.Repo == "" {
		return want, nil, fmt.Errorf("%w: the agent and the repository must both be known", ErrScope)
	}
	if s.Scope.AllAgents {
		want.Agent = ""
	}
	for _, info := range stored {
		if info.Repo == want.Repo && info.Folder != "" && !slices.Contains(want.Folders, info.Folder) {
			want.Folders = append(want.Folders, info.Folder)
		}
	}
	return want, asking, nil
}

// only narrows the selection to one session, unless that is "".
func (chosen *selection) only(session string) error {
	if session == "" {
		return nil
	}
	chosen.sessions = slices.DeleteFunc(chosen.sessions, func(info store.SessionInfo) bool { return info.ID != session })
	if len(chosen.sessions) == 0 {
		return fmt.Errorf("%w: that session is not one of those in scope", ErrScope)
	}
	return nil
}
