package recall

import (
	"context"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/store"
)

// Listed is a session in a list for people.
type Listed struct {
	store.SessionInfo
	Title string
	Depth int // how many of its ancestors it stands under
}

// List gives the sessions that pass the filter, each followed by its sub-agents.
// The group that was active last comes first.
func (r Reader) List(ctx context.Context, f Filter) ([]Listed, error) {
	sessions, err := r.Passing(ctx, f)
	if err != nil {
		return nil, err
	}
	list := Grouped(sessions)
	for i := range list {
		list[i].Title, err = r.Title(ctx, list[i].SessionInfo)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Passing gives the sessions that pass the filter, the latest first.
func (r Reader) Passing(ctx context.Context, f Filter) ([]store.SessionInfo, error) {
	since, until, err := f.Period(time.Now())
	if err != nil {
		return nil, err
	}
	sessions, _, err := r.filtered(ctx, f, since, until)
	return sessions, err
}

// Grouped puts each session's sub-agents after it, and reads no titles. A group
// stands where the first of its members did.
func Grouped(sessions []store.SessionInfo) (list []Listed) {
	byID, children := map[string]store.SessionInfo{}, map[string][]store.SessionInfo{}
	for _, s := range sessions {
		byID[s.ID], children[s.Parent] = s, append(children[s.Parent], s)
	}
	listed := map[string]bool{}
	var add func(s store.SessionInfo, depth int)
	add = func(s store.SessionInfo, depth int) {
		if listed[s.ID] {
			return
		}
		listed[s.ID], list = true, append(list, Listed{SessionInfo: s, Depth: depth})
		for _, child := range children[s.ID] {
			add(child, depth+1)
		}
	}
	for _, root := range sessions {
		var climbed []string // parents may form a cycle
		for !listed[root.ID] && byID[root.Parent].ID != "" && !slices.Contains(climbed, root.ID) {
			climbed, root = append(climbed, root.ID), byID[root.Parent]
		}
		add(root, 0)
	}
	return list
}
