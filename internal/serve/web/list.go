package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/store"
)

const (
	sessionsPerPage = 25
	// eventsPerVisit bounds the replaying that one list waits for. The script
	// asks again for the sessions that are left.
	eventsPerVisit = 3000
	deepestIndent  = 3
)

type listPage struct {
	filters
	Sessions []listed
	Pager    pager
	Empty    bool // the owner has no session at all
	Team     bool
}

type listed struct {
	recall.Listed
	Summary *summary // nil until it is worked out
	Problem string
}

// Indent is the depth, as far as there is room to show it.
func (l listed) Indent() int { return min(l.Depth, deepestIndent) }

// filters is the part of a form that chooses sessions.
type filters struct {
	Query         query
	Repos, Agents []string
	Problem       string // with what was typed
}

func filtersOf(all []store.SessionInfo, q query) filters {
	choices := func(chosen string, of func(store.SessionInfo) string) []string {
		names := []string{chosen}
		for _, s := range all {
			names = append(names, of(s))
		}
		names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
		for i := range names {
			names[i] = clean(names[i])
		}
		return names
	}
	return filters{Query: q, Repos: choices(q.Get("repo"), repoOf), Agents: choices(q.Get("agent"), agentOf)}
}

func repoOf(s store.SessionInfo) string  { return cmp.Or(s.Repo, s.Folder) }
func agentOf(s store.SessionInfo) string { return s.Agent }

func (f filters) filter() recall.Filter {
	q := f.Query
	return recall.Filter{Repo: q.optional("repo"), Agent: q.optional("agent"), Since: q.optional("since"), Until: q.optional("until")}
}

// explain keeps a mistake in the form beside it, and passes on any other error.
func (f *filters) explain(err error) error {
	if errors.Is(err, recall.ErrInvalid) {
		f.Problem = clean(err.Error())
		return nil
	}
	return err
}

func (v *viewer) list(ctx context.Context, in visit) (page, error) {
	reader := v.reader(in.owner)
	all, err := reader.Sessions(ctx)
	if err != nil {
		return page{}, err
	}
	p := page{Template: "list", Title: "Sessions", Watch: "version", Version: versionOf(all...)}
	data := listPage{filters: filtersOf(all, in.query), Empty: len(all) == 0, Team: v.Team}
	chosen, err := choose(ctx, reader, data.filters)
	if err := data.explain(err); err != nil {
		return page{}, err
	}
	chosen, data.Pager = paginate(chosen, sessionsPerPage, 0, in.query, "page", "")
	replayed := 0
	for _, s := range chosen {
		info := s.SessionInfo
		row, key := listed{Listed: s}, sessionKey{owner: in.owner, id: info.ID}
		row.Title, err = reader.Title(ctx, info)
		if err != nil {
			return page{}, err
		}
		version, _, err := v.sessionVersion(ctx, key.owner, key.id)
		cached, _ := v.cache.summaries.Load(key)
		switch known, _ := cached.(knownSummary); {
		case info.Expired(time.Now()):
			row.Problem = "expired"
		case err == nil && known.version == version:
			row.Summary = &known.summary
		case replayed+info.Events > eventsPerVisit && (replayed > 0 || !in.background):
			p.Version = unfinished
		default:
			if r, err := v.timeline(ctx, key, in.background); err != nil {
				row.Problem = "unreadable"
			} else if r.Simulating {
				p.Version, replayed = unfinished, eventsPerVisit
			} else {
				row.Summary, replayed = &r.summary, replayed+info.Events
			}
		}
		data.Sessions = append(data.Sessions, row)
	}
	p.Data = data
	return p, nil
}

// choose filters and sorts the sessions. It reads their titles only if it must.
func choose(ctx context.Context, reader recall.Reader, f filters) ([]recall.Listed, error) {
	sessions, err := reader.Passing(ctx, f.filter())
	if err != nil {
		return nil, err
	}
	words, order := strings.Fields(strings.ToLower(f.Query.Get("title"))), f.Query.Get("sort")
	titles := map[string]string{}
	if len(words) > 0 || order == "title" {
		for _, s := range sessions {
			title, err := reader.Title(ctx, s)
			if err != nil {
				return nil, err
			}
			titles[s.ID] = title
		}
	}
	sessions = slices.DeleteFunc(sessions, func(s store.SessionInfo) bool {
		text := strings.ToLower(titles[s.ID] + " " + s.ID)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	switch order {
	case "":
	case "oldest":
		slices.Reverse(sessions)
	case "title":
		sortBy(sessions, func(s store.SessionInfo) string { return cmp.Or(titles[s.ID], s.ID) })
	case "repo":
		sortBy(sessions, repoOf)
	case "agent":
		sortBy(sessions, agentOf)
	default:
		return nil, fmt.Errorf("%w sort: want oldest, title, repo or agent", recall.ErrInvalid)
	}
	return recall.Grouped(sessions), nil
}

// sortBy orders sessions by a name, with the nameless last. Sub-agents go after
// all others, so that each group is placed by the name of its head.
func sortBy(sessions []store.SessionInfo, nameOf func(store.SessionInfo) string) {
	present := map[string]bool{}
	for _, s := range sessions {
		present[s.ID] = true
	}
	rank := func(s store.SessionInfo) int {
		switch {
		case present[s.Parent]:
			return 2
		case nameOf(s) == "":
			return 1
		}
		return 0
	}
	slices.SortStableFunc(sessions, func(a, b store.SessionInfo) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(strings.ToLower(nameOf(a)), strings.ToLower(nameOf(b))))
	})
}
