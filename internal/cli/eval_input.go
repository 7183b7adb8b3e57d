package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/discover"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// With no path, eval takes this many sessions, and prefers those with so many tool calls.
const (
	recentSessions = 20
	recentMinCalls = 20
)

// sessionLoader gathers the sessions to replay.
type sessionLoader struct {
	app      *app
	minCalls int

	sessions       []*eval.Session
	seen           map[string]bool
	skipped, short int
	damaged        int
}

func (a *app) loadSessions(ctx context.Context, paths []string, minCalls int, minGiven bool) ([]*eval.Session, error) {
	l := &sessionLoader{app: a, minCalls: minCalls, seen: map[string]bool{}}
	if len(paths) == 0 {
		if err := l.addRecent(ctx, minGiven); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		if err := l.addPath(ctx, path); err != nil {
			return nil, err
		}
	}
	if l.skipped > 0 {
		a.notef("skipped %s with no transcript to replay", textutil.Count(l.skipped, "file"))
	}
	if l.short > 0 {
		a.notef("left out %s with fewer than %s", textutil.Count(l.short, "session"), textutil.Count(l.minCalls, "tool call"))
	}
	if l.damaged > 0 {
		a.notef("note: found damaged lines or unpaired calls in %s; name a file to see where", textutil.Count(l.damaged, "session"))
	}
	switch {
	case len(l.sessions) > 0:
		return l.sessions, nil
	case l.short > 0:
		return nil, withHint(errors.New("no session has enough tool calls"), "lower --min-calls")
	}
	return nil, withHint(errors.New("found no transcript to replay"), "name a transcript or a folder of them: `unelide eval PATH`")
}

func (l *sessionLoader) addPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "-" || err != nil || !info.IsDir() && !info.Mode().IsRegular():
		return l.addStream(ctx, path)
	case !info.IsDir():
		return l.addUnit(ctx, source.Gather([]string{path})[0], true, l.add)
	}
	files, problems := discover.Walk(path)
	l.warn(problems)
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	for _, u := range source.Gather(paths) {
		if err := l.addUnit(ctx, u, false, l.add); err != nil {
			return err
		}
	}
	return nil
}

// addStream adds what can be read only once, and has no siblings.
func (l *sessionLoader) addStream(ctx context.Context, path string) error {
	if l.seen[path] {
		return nil
	}
	l.seen[path] = true
	name, t, err := l.app.readTranscript(ctx, path)
	if err != nil {
		return err
	}
	return l.add(name, t, true)
}

func (l *sessionLoader) addRecent(ctx context.Context, minGiven bool) error {
	history := discover.Find()
	l.warn(history.Problems)
	files := slices.DeleteFunc(history.Files, func(f discover.File) bool { return f.Subagent })
	if len(files) == 0 {
		return withHint(fmt.Errorf("found no sessions of yours in %s", strings.Join(history.Folders, ", ")),
			"name a transcript or a folder of them: `unelide eval PATH`")
	}
	if minGiven {
		return l.addNewest(ctx, files)
	}
	l.minCalls = recentMinCalls
	if err := l.addNewest(ctx, files); err != nil || len(l.sessions) > 0 {
		return err
	}
	// Short sessions show little, but more than an error would.
	*l = sessionLoader{app: l.app, seen: map[string]bool{}}
	return l.addNewest(ctx, files)
}

// addNewest fills an empty loader from files, which come newest first.
func (l *sessionLoader) addNewest(ctx context.Context, files []discover.File) error {
	var origins []discover.File // of each session, with its own time
	rank := func(changed time.Time) int {
		return sort.Search(len(origins), func(i int) bool { return origins[i].Modified.Before(changed) })
	}
	for _, f := range files {
		if rank(f.Modified) == recentSessions {
			break
		}
		err := l.addUnit(ctx, source.Gather([]string{f.Path})[0], false, func(name string, t *source.Transcript, named bool) error {
			origin := f
			if isDatabase(f.Path) { // its old sessions must not crowd out other files
				origin.Modified = t.Session.Updated
			}
			at, before := rank(origin.Modified), len(l.sessions)
			if at == recentSessions {
				return nil
			}
			if err := l.add(name, t, named); err != nil || len(l.sessions) == before {
				return err
			}
			kept := min(before+1, recentSessions)
			l.sessions = slices.Insert(l.sessions[:before], at, l.sessions[before])[:kept]
			origins = slices.Insert(origins, at, origin)[:kept]
			return nil
		})
		if err != nil {
			return err
		}
	}
	l.noteOrigins(origins)
	return nil
}

func (l *sessionLoader) noteOrigins(origins []discover.File) {
	var places []string
	counts := map[string]int{}
	for _, f := range origins {
		place := f.Client + " in " + f.Folder
		if counts[place]++; counts[place] == 1 {
			places = append(places, place)
		}
	}
	for i, place := range places {
		places[i] = fmt.Sprintf("%d from %s", counts[place], place)
	}
	if len(places) > 0 {
		l.app.notef("using your %s: %s", textutil.Count(len(origins), "most recent session"), strings.Join(places, ", "))
	}
}

func isDatabase(path string) bool { return filepath.Ext(path) == ".db" }

// addUnit passes each of the unit's sessions to add. A unit that gives none is
// an error only if the user named it: a folder may hold anything.
func (l *sessionLoader) addUnit(ctx context.Context, u source.Unit, named bool, add func(string, *source.Transcript, bool) error) error {
	key, err := filepath.Abs(u.Path)
	if err != nil || l.seen[key] {
		return err
	}
	var failures []error
	for t, err := range u.Read() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			name := u.Path
			if isDatabase(name) {
				name += "#" + t.Session.ID
			}
			err = add(name, t, named)
		}
		if err != nil {
			failures = append(failures, err)
		} else {
			l.seen[key] = true
		}
	}
	switch {
	case named && !l.seen[key] && len(failures) > 0:
		return failures[0]
	case !l.seen[key]:
		l.skipped++
	}
	for _, err := range failures {
		if named || errors.As(err, new(*os.PathError)) || errors.Is(err, source.ErrLimit) {
			l.warn([]error{err})
		}
	}
	return nil
}

func (l *sessionLoader) add(name string, t *source.Transcript, named bool) error {
	if named {
		reportProblems(l.app, name, t)
	}
	if info := &t.Session; info.Folder != "" && info.Repo == info.Folder {
		info.Repo, _, _ = gitrepo.Identify(info.Folder) // worktrees and clones share their evidence
	}
	s := eval.NewSession(redact.Text(name), t)
	if !slices.ContainsFunc(s.Entries(), func(e *transcript.Entry) bool { return e.Role == transcript.Assistant }) {
		return fmt.Errorf("%s: it holds no reply from a model, so there is nothing to replay", name)
	}
	if s.ToolCalls < l.minCalls {
		l.short++
		return nil
	}
	if !named && len(t.Problems) > 0 {
		l.damaged++
	}
	l.sessions = append(l.sessions, s)
	return nil
}

func (l *sessionLoader) warn(problems []error) {
	for _, err := range problems {
		l.app.notef("warning: %v", err)
	}
}
