package importer

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/discover"
	"github.com/unelide/unelide/internal/store"
)

// candidate is a unit that may need reading.
type candidate struct {
	source.Unit
	named bool       // by the user, rather than found in a folder
	now   store.Unit // as it is
	last  store.Unit // as it was last imported; zero if it never was
	err   error      // from its stat
	keep  bool       // the store gets a row for it
}

// listing collects files, and the reports of what could not be listed.
type listing struct {
	files    []string
	named    map[string]bool
	agents   map[string]string // by file, where its place tells
	problems []Report
}

func newListing() *listing { return &listing{named: map[string]bool{}, agents: map[string]string{}} }

func (l *listing) addHistory() {
	history := discover.Find()
	for _, f := range history.Files {
		l.files, l.agents[f.Path] = append(l.files, f.Path), f.Agent
	}
	l.addProblems(history.Problems)
}

func (l *listing) addPath(path string) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.problems = append(l.problems, Report{Path: path, Named: true, Err: err})
	case info.IsDir():
		files, problems := discover.Walk(path)
		for _, f := range files {
			// These come in with their session, whatever they look like.
			if filepath.Base(filepath.Dir(f.Path)) != spillFolder {
				l.files = append(l.files, f.Path)
			}
		}
		l.addProblems(problems)
	case info.Mode().IsRegular():
		l.files, l.named[path] = append(l.files, path), true
	}
}

func (l *listing) addProblems(problems []error) {
	for _, err := range problems {
		l.problems = append(l.problems, Report{Err: err})
	}
}

// candidates stats the listed units and gives the oldest first, because search
// takes what was stored last for the newest.
func (l *listing) candidates(known map[string]store.Unit) []*candidate {
	var list []*candidate
	seen := map[string]bool{}
	for _, u := range source.Gather(l.files) {
		c := &candidate{Unit: u}
		c.now.Path, c.err = filepath.Abs(u.Path)
		if c.err == nil {
			if seen[c.now.Path] {
				continue
			}
			c.now.Stamp, c.now.Settled, c.err = stamp(u.Files)
		}
		seen[c.now.Path], c.last = true, known[c.now.Path]
		c.now.Agent = c.last.Agent
		for _, file := range u.Files {
			c.named, c.now.Agent = c.named || l.named[file], cmp.Or(c.now.Agent, l.agents[file])
		}
		list = append(list, c)
	}
	slices.SortStableFunc(list, func(a, b *candidate) int { return cmp.Compare(a.now.Stamp.Modified, b.now.Stamp.Modified) })
	return list
}

func knownUnits(ctx context.Context, s store.Store, owner string) (map[string]store.Unit, error) {
	units, err := s.Units(ctx, owner)
	known := make(map[string]store.Unit, len(units))
	for _, u := range units {
		known[u.Path] = u
	}
	return known, err
}

// Pending counts, by agent, the units that are new or have changed since they
// were imported, among every known client's history and all that was imported
// before. It goes by stat alone. A unit that is gone is not pending, and one of
// no known agent counts under "".
func Pending(ctx context.Context, s store.Store, owner string) (map[string]int, error) {
	known, err := knownUnits(ctx, s, owner)
	if err != nil {
		return nil, err
	}
	l := newListing()
	l.addHistory()
	for path, u := range known {
		if _, listed := l.agents[path]; !listed && !u.Skipped {
			l.addPath(path)
		}
	}
	pending := map[string]int{}
	for _, c := range l.candidates(known) {
		// A unit that is a folder can hold other files too.
		ours := c.last.Path != "" || c.now.Agent != ""
		if ours && c.now.Stamp != c.last.Stamp {
			pending[c.now.Agent]++
		}
	}
	return pending, ctx.Err()
}
