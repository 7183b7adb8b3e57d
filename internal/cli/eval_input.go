package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/discover"
	"github.com/unelide/unelide/internal/eval"
	"github.com/unelide/unelide/internal/gitrepo"
	"github.com/unelide/unelide/internal/redact"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/textutil"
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
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return l.addFile(ctx, path, true)
	}
	files, problems := discover.Walk(path)
	l.warn(problems)
	for _, f := range files {
		if err := l.addFound(ctx, f); err != nil {
			return err
		}
	}
	return nil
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

func (l *sessionLoader) addNewest(ctx context.Context, files []discover.File) error {
	var places []string
	counts := map[string]int{}
	for _, f := range files {
		before := len(l.sessions)
		if before == recentSessions {
			break
		}
		if err := l.addFound(ctx, f); err != nil {
			return err
		}
		if place := f.Client + " in " + f.Folder; len(l.sessions) > before {
			if counts[place]++; counts[place] == 1 {
				places = append(places, place)
			}
		}
	}
	for i, place := range places {
		places[i] = fmt.Sprintf("%d from %s", counts[place], place)
	}
	if len(places) > 0 {
		l.app.notef("using your %s: %s", textutil.Count(len(l.sessions), "most recent session"), strings.Join(places, ", "))
	}
	return nil
}

// addFound adds a file that the user did not name, which may be anything.
func (l *sessionLoader) addFound(ctx context.Context, f discover.File) error {
	if err := l.addFile(ctx, f.Path, false); err != nil {
		l.skipped++
		if errors.As(err, new(*os.PathError)) || errors.Is(err, source.ErrLimit) {
			l.warn([]error{err})
		}
	}
	return ctx.Err()
}

func (l *sessionLoader) addFile(ctx context.Context, path string, named bool) error {
	key, err := filepath.Abs(path)
	if err != nil || l.seen[key] {
		return err
	}
	name, input, err := l.app.openInput(ctx, path)
	if err != nil {
		return err
	}
	defer input.Close()
	t, err := source.Read(name, input)
	if err != nil {
		return err
	}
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
	l.seen[key] = true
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
