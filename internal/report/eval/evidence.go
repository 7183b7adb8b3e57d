package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unelide/unelide/internal/recall/evidence"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// A figure with fewer cases than these is marked as too few to judge. The aims
// allow 10% of repeats and 2% of new calls to go wrong, which here is five cases.
const (
	enoughRepeats = 50
	enoughNew     = 250
)

// EvidenceReport says how well evidence from earlier sessions would have
// warned of real calls. docs/evidence.md defines the figures.
type EvidenceReport struct {
	Sessions    int   `json:"sessions"` // that had an earlier one to draw on
	Warned      Share `json:"repeats_in_packet"`
	SameCommand Share `json:"same_command_in_packet"`
	SameCause   Share `json:"same_cause_in_packet"`
	ByRequest   Share `json:"repeats_in_packet_by_request"`
	FalseAlarms Share `json:"new_reported_failed"`
}

// Share is so many of so many cases.
type Share struct {
	Count  int  `json:"count"`
	Cases  int  `json:"cases"`
	TooFew bool `json:"too_few"`
}

func (s *Share) add(hit bool) { s.Count, s.Cases = s.Count+count(hit), s.Cases+1 }

// Sequel is a session, and what its agent had done in the repository before it began.
type Sequel struct {
	Runs, Earlier []ShellRun

	history evidence.History
	started time.Time
}

// Packet gives the evidence as it stood when the session began.
func (s *Sequel) Packet(req evidence.Request) evidence.Packet {
	return s.history.Packet(req, evidence.Freshness{Status: "fresh"}, evidence.DefaultChars, s.started)
}

// Repeated gives the earlier sessions' failures that run repeats.
func (s *Sequel) Repeated(run ShellRun) (failures []ShellRun) {
	for _, earlier := range s.Earlier {
		if run.repeats(earlier) {
			failures = append(failures, earlier)
		}
	}
	return failures
}

// Sequels visits, in time order, each session that began after another of the
// same agent and repository had ended.
func Sequels(ctx context.Context, sessions []*Session, visit func(*Sequel)) error {
	sessions = slices.DeleteFunc(slices.Clone(sessions), func(s *Session) bool {
		return s.info.Agent == "" || s.info.Repo == "" || s.info.Started.IsZero()
	})
	slices.SortStableFunc(sessions, func(a, b *Session) int { return a.info.Updated.Compare(b.info.Updated) })
	runs := ownRuns(sessions)
	for _, s := range sessions {
		if err := ctx.Err(); err != nil {
			return err
		}
		earlier := slices.DeleteFunc(slices.Clone(sessions), func(other *Session) bool { return !precedes(other.info, s.info) })
		if len(earlier) == 0 {
			continue
		}
		sequel := &Sequel{Runs: runs[s], started: s.info.Started}
		for i, other := range earlier {
			sequel.Earlier = append(sequel.Earlier, runs[other]...)
			if i >= len(earlier)-evidence.DefaultSessions {
				sequel.history.Add(other.info, other.entries)
			}
		}
		visit(sequel)
	}
	return nil
}

func precedes(a, b transcript.Session) bool {
	return a.Agent == b.Agent && a.Repo == b.Repo && a.Updated.Before(b.Started) && cmp.Or(a.Parent, a.ID) != cmp.Or(b.Parent, b.ID)
}

// ownRuns leaves out the calls that a resumed or forked session copied.
func ownRuns(sessions []*Session) map[*Session][]ShellRun {
	const uniqueIDChars = 16 // a shorter id may be a counter
	runs, seen := map[*Session][]ShellRun{}, map[[2]string]bool{}
	for _, s := range sessions {
		for _, run := range s.runs() {
			if key := [2]string{run.callID, run.Command}; !seen[key] {
				runs[s], seen[key] = append(runs[s], run), len(run.callID) >= uniqueIDChars
			}
		}
	}
	return runs
}

// ReplayEvidence asks for evidence before each real command.
func ReplayEvidence(ctx context.Context, sessions []*Session) (*EvidenceReport, error) {
	r := &EvidenceReport{}
	if err := Sequels(ctx, sessions, r.add); err != nil {
		return nil, err
	}
	for _, s := range []*Share{&r.Warned, &r.SameCommand, &r.SameCause, &r.ByRequest} {
		s.TooFew = s.Cases < enoughRepeats
	}
	r.FalseAlarms.TooFew = r.FalseAlarms.Cases < enoughNew
	return r, nil
}

func (r *EvidenceReport) add(s *Sequel) {
	r.Sessions++
	ran := map[string]bool{}
	for _, run := range s.Earlier {
		ran[run.Text()] = true
	}
	for _, run := range s.Runs {
		failures := s.Repeated(run)
		if failures == nil {
			if !ran[run.Text()] {
				r.FalseAlarms.add(s.Packet(evidence.Request{Command: run.Command}).Command.Status == evidence.FailedBefore)
			}
			continue
		}
		warned := holds(s.Packet(evidence.Request{Query: run.Request, Command: run.Command}), failures)
		r.Warned.add(warned)
		if slices.ContainsFunc(failures, func(f ShellRun) bool { return f.Text() == run.Text() }) {
			r.SameCommand.add(warned)
		} else {
			r.SameCause.add(warned)
		}
		r.ByRequest.add(holds(s.Packet(evidence.Request{Query: run.Request}), failures))
	}
}

func holds(p evidence.Packet, failures []ShellRun) bool {
	return slices.ContainsFunc(p.Items, func(item evidence.Item) bool {
		return item.Outcome == transcript.Failed && slices.ContainsFunc(failures, func(f ShellRun) bool { return f.ref == item.Ref })
	})
}

// Table gives the figures as text: a row of headings, then one for each figure.
func (r *EvidenceReport) Table() [][]string {
	row := func(title string, s Share, aim string) []string {
		share, enough := "-", "yes"
		if s.Cases > 0 {
			share = fmt.Sprintf("%.1f%%", 100*float64(s.Count)/float64(s.Cases))
		}
		if s.TooFew {
			enough = "too few"
		}
		return []string{title, textutil.Number(s.Count), textutil.Number(s.Cases), share, aim, enough}
	}
	return [][]string{
		{"", "Count", "Cases", "Share", "Aim", "Enough to judge"},
		row("Repeated failure was in the packet", r.Warned, "90%"),
		row("  same command", r.SameCommand, "-"),
		row("  same error, other command", r.SameCause, "-"),
		row("With only the user's request", r.ByRequest, "-"),
		row("New call reported as failed before", r.FalseAlarms, "under 2%"),
	}
}
