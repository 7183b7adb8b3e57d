package recall

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Sessions lists the sessions in scope, the latest first, as they are stored.
func (r Reader) Sessions(ctx context.Context) ([]store.SessionInfo, error) {
	sessions, err := r.Store.Sessions(ctx, r.Scope.Owner)
	if err != nil || r.Scope.All {
		return sessions, err
	}
	return slices.DeleteFunc(sessions, func(s store.SessionInfo) bool {
		return !slices.Contains(r.Scope.Sessions, s.ID)
	}), nil
}

// Family gives the session that an id or a unique prefix names, then its
// sub-agents at any depth. It looks only in scope.
func (r Reader) Family(ctx context.Context, id string) ([]store.SessionInfo, error) {
	if id == "" {
		return nil, invalid("session", "it is empty")
	}
	sessions, err := r.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	root, err := pick(sessions, id)
	if err != nil {
		return nil, err
	}
	children := map[string][]store.SessionInfo{}
	for _, s := range sessions {
		// Leaving out the root breaks any cycle of parents that could be reached.
		if s.ID != root.ID {
			children[s.Parent] = append(children[s.Parent], s)
		}
	}
	family := []store.SessionInfo{root}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].ID]...)
	}
	return family, nil
}

// Conversation narrows r to the session with exactly this id and its sub-agents,
// as stored now. A fork also sees the sessions that its opening summary stands for.
// If that session is not stored or not in scope, it sees nothing.
func (r Reader) Conversation(ctx context.Context, session string) (Reader, error) {
	hidden := func(id string) bool { return !r.Scope.All && !slices.Contains(r.Scope.Sessions, id) }
	narrow := r
	narrow.Scope = store.Scope{Owner: r.Scope.Owner, Leaf: r.Scope.Leaf}
	if hidden(session) {
		return narrow, nil
	}
	family, err := r.Store.Family(ctx, r.Scope.Owner, session)
	if err != nil {
		return Reader{}, err
	}
	sources, err := r.sources(ctx, session)
	if err != nil {
		return Reader{}, err
	}
	narrow.Scope.Sessions = slices.DeleteFunc(append(family, sources...), hidden)
	return narrow, nil
}

func pick(sessions []store.SessionInfo, prefix string) (store.SessionInfo, error) {
	var matches []store.SessionInfo
	ids := map[string]bool{}
	for _, s := range sessions {
		if s.ID == prefix {
			return s, nil
		}
		if strings.HasPrefix(s.ID, prefix) {
			matches, ids[s.ID] = append(matches, s), true
		}
	}
	// A sub-agent whose id extends its parent's is no rival to it.
	matches = slices.DeleteFunc(matches, func(s store.SessionInfo) bool {
		return ids[s.Parent] && s.ID != s.Parent && strings.HasPrefix(s.ID, s.Parent)
	})
	switch len(matches) {
	case 0:
		return store.SessionInfo{}, fmt.Errorf("%w session %s", transcript.ErrNotFound, quote(prefix))
	case 1:
		return matches[0], nil
	}
	return store.SessionInfo{}, fmt.Errorf("%w session %s: %d sessions start that way, such as %q and %q",
		ErrAmbiguous, quote(prefix), len(matches), matches[0].ID, matches[1].ID)
}
