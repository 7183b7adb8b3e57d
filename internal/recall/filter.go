package recall

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

// Filter narrows a list of sessions, or a search. Its fields are as a person
// typed them, and are pointers so that an empty one is refused.
type Filter struct {
	Repo  *string `json:"repo,omitempty"`  // as sessions name it, or their folder
	Agent *string `json:"agent,omitempty"` // as sessions name it, or its command
	Since *string `json:"since,omitempty"` // a date, a time, an age such as 7d, today or yesterday
	Until *string `json:"until,omitempty"` // likewise; a day is included whole
	File  *string `json:"file,omitempty"`  // a whole path, or its last names

	// RepoFolder is the folder that Repo was worked out from, if it was.
	RepoFolder string `json:"-"`
}

// Period gives the times that the filter allows. It fails if any part of the filter is not valid.
func (f Filter) Period(now time.Time) (since, until time.Time, err error) {
	for name, value := range map[string]*string{"repo": f.Repo, "agent": f.Agent, "file": f.File} {
		if value != nil && strings.TrimSpace(*value) == "" {
			return since, until, invalid(name, "it is empty")
		}
	}
	since, _, err = parsePeriod("since", f.Since, now)
	if err != nil {
		return since, until, err
	}
	_, until, err = parsePeriod("until", f.Until, now)
	if err == nil && !until.IsZero() && !since.Before(until) {
		err = invalid("since", "%s is not before %s", quote(*f.Since), quote(*f.Until))
	}
	return since, until, err
}

// narrow applies the filter to a search, and gives what a cursor must remember of it.
func (r Reader) narrow(ctx context.Context, f Filter, scope *store.Scope, query *store.Query) (subject string, err error) {
	if f == (Filter{}) {
		return "", nil
	}
	query.Since, query.Until, err = f.Period(time.Now())
	if err != nil {
		return "", err
	}
	if f.Repo != nil || f.Agent != nil || f.File != nil {
		r.Scope = *scope
		sessions, refs, err := r.filtered(ctx, f, query.Since, query.Until)
		if err != nil {
			return "", err
		}
		*scope, query.Refs = store.Scope{Owner: scope.Owner, Leaf: scope.Leaf}, refs
		for _, s := range sessions {
			scope.Sessions = append(scope.Sessions, s.ID)
		}
	}
	written, err := json.Marshal(f)
	return string(written), err
}

// filtered gives the sessions that pass, the latest first. With a file, it also
// gives their calls that touched it, and the results of those.
func (r Reader) filtered(ctx context.Context, f Filter, since, until time.Time) (passed []store.SessionInfo, refs []transcript.Ref, err error) {
	sessions, err := r.Sessions(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range sessions {
		if !f.InRepo(s) || f.Agent != nil && !isAgent(s.Agent, *f.Agent) || !activeBetween(s, since, until) {
			continue
		}
		if f.File != nil {
			touching, err := r.touching(ctx, s, clients.Within("", *f.File))
			if err != nil {
				return nil, nil, err
			}
			if len(touching) == 0 {
				continue
			}
			refs = append(refs, touching...)
		}
		passed = append(passed, s)
	}
	return passed, refs, nil
}

// InRepo reports whether a session passes the filter on repositories.
func (f Filter) InRepo(s store.SessionInfo) bool {
	return f.Repo == nil || slices.ContainsFunc([]string{s.Repo, s.Folder}, func(name string) bool {
		return name != "" && (name == *f.Repo || name == f.RepoFolder || redact.Text(name) == *f.Repo)
	})
}

func isAgent(agent, asked string) bool {
	return strings.EqualFold(agent, asked) ||
		slices.ContainsFunc(clients.All, func(c clients.Client) bool { return c.Agent == agent && c.Command == asked })
}

// activeBetween is false for an undated session, if there is any bound.
func activeBetween(s store.SessionInfo, since, until time.Time) bool {
	first, last := cmp.Or(s.Started, s.Updated), cmp.Or(s.Updated, s.Started)
	return (since.IsZero() || !last.Before(since)) && (until.IsZero() || !first.IsZero() && first.Before(until))
}

func (r Reader) touching(ctx context.Context, s store.SessionInfo, file string) (refs []transcript.Ref, err error) {
	if s.ToolCalls == 0 || s.Expired(time.Now()) {
		return nil, nil
	}
	names := func(touched string) bool {
		touched = clients.Within(s.Folder, touched)
		return touched == file || !path.IsAbs(file) && strings.HasSuffix(touched, "/"+file)
	}
	calls, base := map[transcript.ID]transcript.Ref{}, path.Base(file)
	err = r.Store.Skim(ctx, r.Scope.Owner, s.ID, store.Pick{Kind: transcript.Call}, func(ev transcript.Event) bool {
		// Few calls hold the name, plainly or escaped, and only those are worth parsing.
		likely := strings.Contains(ev.Text, base) || strings.Contains(ev.Text, `\u`) || strings.Contains(ev.Text, `\\`)
		if likely && slices.ContainsFunc(clients.Touched(&ev), names) {
			calls[ev.ID] = ev.Ref
		}
		return true
	})
	if err != nil || len(calls) == 0 {
		return nil, err
	}
	err = r.Store.Skim(ctx, r.Scope.Owner, s.ID, store.Pick{Kind: transcript.Result, WithoutText: true}, func(ev transcript.Event) bool {
		if ev.Outcome.Status == transcript.Denied {
			delete(calls, ev.Call)
		} else if calls[ev.Call] != "" {
			refs = append(refs, ev.Ref)
		}
		return true
	})
	for _, ref := range calls {
		refs = append(refs, ref)
	}
	return refs, err
}
