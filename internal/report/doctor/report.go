package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/source/discover"
	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Options say what to examine.
type Options struct {
	// Target is a file if there is one of that name, "-" for Stdin, or else a
	// session's id or prefix. Without one it is the latest session in Folder's
	// repository.
	Target string
	Stdin  io.Reader
	Folder string

	Owner   string
	Config  config.Config
	Service string // the background service's address, if one is set up
	Version string
	Now     time.Time
}

// Report is all that the doctor has to say. History and Retention are nil if
// there is no history, or it cannot be read.
type Report struct {
	Version   string     `json:"version"`
	History   *History   `json:"history,omitempty"`
	Retention *Retention `json:"toolResultRetention,omitempty"`
	Setup     Setup      `json:"setup"`
	Findings  []Finding  `json:"findings"` // the gravest first
}

// Setup is what surrounds the sessions.
type Setup struct {
	Store    Store     `json:"store"`
	Clients  []Client  `json:"clients"`
	Settings []Setting `json:"settings"`
}

// exam is one run of the doctor.
type exam struct {
	Options
	report   Report
	disk     discover.History
	engine   *engine.Engine      // nil if there is no store that works
	sessions []store.SessionInfo // the latest first
}

// Examine reports on a history and on the set-up. It stores nothing and creates
// no store. What is damaged is a finding; it fails only if ctx ends or the
// target names no one thing, and the report is then good for the rest.
func Examine(ctx context.Context, o Options) (Report, error) {
	x := &exam{Options: o, disk: discover.Find(), report: Report{Version: o.Version, Findings: []Finding{}}}
	x.openStore(ctx)
	if x.engine != nil {
		defer x.engine.Close()
	}
	x.report.Setup.Settings = settings(o.Config, x.report.Setup.Store.Location)
	err := x.history(ctx)
	x.clients(ctx)
	order := []Level{Problem, Warning, Note}
	slices.SortStableFunc(x.report.Findings, func(a, b Finding) int {
		return slices.Index(order, a.Level) - slices.Index(order, b.Level)
	})
	return x.report, cmp.Or(ctx.Err(), err)
}

func (x *exam) find(findings ...Finding) {
	for _, f := range findings {
		f.Text = redact.Text(f.Text)
		if !slices.Contains(x.report.Findings, f) {
			x.report.Findings = append(x.report.Findings, f)
		}
	}
}

func (x *exam) show(ctx context.Context, h History, s *replay.Session) {
	h.Savings = savings(ctx, s, x.Config)
	x.report.History, x.report.Retention = &h, &h.Retention
	x.find(h.Findings...)
}

func (x *exam) unreadable(err error, advice string) {
	x.find(Finding{Problem, "unreadable-history", "The history cannot be read: " + err.Error() + ".", advice})
}

func (x *exam) history(ctx context.Context) error {
	info, err := os.Stat(x.Target)
	switch {
	case x.Target == "":
		x.latest(ctx)
	case x.Target == "-":
		t, err := source.Read("stdin", x.Stdin)
		x.file(ctx, "stdin", t, err)
	case errors.Is(err, os.ErrPermission):
		x.file(ctx, x.Target, nil, err)
	case err == nil && !info.IsDir():
		t, err := readFile(x.Target)
		x.file(ctx, x.Target, t, err)
	case x.engine != nil:
		family, err := x.engine.Reader(store.Scope{Owner: x.Owner, All: true}).Family(ctx, x.Target)
		if err != nil {
			return err
		}
		x.session(ctx, family[0].ID)
	case x.report.Setup.Store.State == Missing:
		return fmt.Errorf("%w session %q", transcript.ErrNotFound, x.Target)
	}
	return nil
}

func (x *exam) session(ctx context.Context, id string) {
	stored, err := replay.Load(ctx, x.engine.Store(), x.Owner, id)
	if err != nil {
		x.unreadable(err, "Name the client's own transcript instead, if it still has one: `unelide doctor FILE`.")
		return
	}
	x.show(ctx, Session(stored, x.Config.Plan.Spill), stored)
}

func (x *exam) file(ctx context.Context, name string, t *source.Transcript, err error) {
	if err != nil {
		x.unreadable(err, "Name a client's transcript, a request body or a list of messages. Import an export, and name its session.")
		return
	}
	x.show(ctx, File(name, t, x.Config.Plan.Spill), replay.Of(t))
	if len(t.Problems) > 0 {
		first := t.Problems[0].Cause
		if line := t.Problems[0].Line; line > 0 {
			first += fmt.Sprintf(" (line %d)", line)
		}
		x.find(Finding{
			Note, "flawed-transcript", fmt.Sprintf("The transcript has %s, starting with: %s.", textutil.Count(len(t.Problems), "flaw"), first),
			"That is usual at the end of a session that is running or was interrupted. `unelide import FILE` lists them, and keeps every byte.",
		})
	}
}

// latestTried bounds the transcripts that are opened to learn their repository.
const latestTried = 20

// latest shows the repository's latest stored session. With none, it looks
// among the clients' newest transcripts, so that a first run has something to say.
func (x *exam) latest(ctx context.Context) {
	repo, _, _ := gitrepo.Identify(x.Folder)
	stored := map[string]bool{}
	for _, s := range x.sessions {
		stored[s.ID] = true
	}
	for _, s := range x.sessions {
		if !stored[s.Parent] && (s.Repo == repo || s.Folder == x.Folder) && !s.Expired(x.Now) {
			x.session(ctx, s.ID)
			return
		}
	}
	files := slices.DeleteFunc(slices.Clone(x.disk.Files), func(f discover.File) bool { return f.Subagent })
	for _, f := range files[:min(len(files), latestTried)] {
		if ctx.Err() != nil {
			return
		}
		if t, err := readFile(f.Path); err == nil && t.Session.Folder != "" && t.Session.Parent == "" {
			if its, _, _ := gitrepo.Identify(t.Session.Folder); its == repo {
				x.file(ctx, f.Path, t, nil)
				return
			}
		}
	}
	x.find(Finding{Note, "no-history", "No session was found for this repository.",
		"Start one with `unelide run -- claude`, or name any other: `unelide doctor SESSION|FILE`."})
}

// readFile reads the session that a file belongs to, or a database's latest.
func readFile(path string) (*source.Transcript, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe can be read only once
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return source.Read(path, f)
	}
	var latest *source.Transcript
	failure := fmt.Errorf("%s: %w", path, source.ErrEmpty)
	for t, err := range source.Gather([]string{path})[0].Read() {
		switch {
		case err != nil:
			failure = err
		case latest == nil, t.Session.Parent == "" && (latest.Session.Parent != "" || t.Session.Updated.After(latest.Session.Updated)):
			latest = t
		}
	}
	if latest == nil {
		return nil, failure
	}
	return latest, nil
}
