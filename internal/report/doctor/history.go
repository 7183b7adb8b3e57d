// Package doctor says what fills a conversation's context, and whether the
// set-up is sound. What it gives holds sizes and refs, never content.
//
// Start at [Examine] for a whole report, or at [Session] and [File] for one
// history.
package doctor

import (
	"slices"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// History describes what a model would be sent now. Its token counts are
// estimates, except those of Cache. Its lists are never nil.
type History struct {
	Session string `json:"session"`
	File    string `json:"file,omitempty"` // set if it was read from there, not from the store
	Agent   string `json:"agent,omitempty"`
	Model   string `json:"model,omitempty"`

	Tokens     int `json:"tokens"`           // the sum of Breakdown
	FullTokens int `json:"full_tokens"`      // had nothing been folded, spilled or compacted
	Budget     int `json:"budget,omitempty"` // of its last view, if it has had one

	Breakdown   []Part   `json:"breakdown"`       // the results by tool come last, the largest first
	Largest     []Result `json:"largest_results"` // the largest first
	Folds       []Fold   `json:"folds"`           // on the live path, the oldest first
	Spills      int      `json:"spills"`          // results now shown as a preview
	Compactions int      `json:"client_compactions"`
	Cache       *Cache   `json:"cache,omitempty"`   // nil unless requests went through us
	Savings     []Saving `json:"savings,omitempty"` // only in a Report

	// In JSON these two are fields of the Report.
	Retention Retention `json:"-"`
	Findings  []Finding `json:"-"`
}

// Fold is one fold of a session.
type Fold struct {
	Window int            `json:"window"` // that it opened
	Turns  int            `json:"turns"`  // omitted, with those of earlier folds
	Tokens int            `json:"tokens"` // of the text that stands in their place
	First  transcript.Ref `json:"first"`
	Last   transcript.Ref `json:"last"`
	Cause  string         `json:"cause"`
	Time   time.Time      `json:"time,omitzero"`
}

// Session describes a stored session's current view. One that has never had a
// view, having only been imported, is described as its client holds it.
func Session(stored *replay.Session, spill plan.Spill) History {
	path, live := stored.Live()
	c := contents{path: path, view: live.View}
	if len(stored.Requests) == 0 && len(stored.Records) == 0 {
		c.view = heldByClient(path)
		c.calibrate(stored)
	}
	rows := replay.Proxied(stored.Requests)
	if len(rows) > 0 {
		c.prompt, c.tools = rows[len(rows)-1].Prompt, rows[len(rows)-1].Tools
	}
	h := c.describe(stored.Info.Session, spill)
	h.Folds = folds(path, stored.Records)
	if n := len(stored.Requests); n > 0 {
		h.Budget = stored.Requests[n-1].Terms().Budget
	}
	h.Findings = append(h.sizeFindings(), standingFindings(live.Fold)...)
	if len(rows) > 0 {
		log := newTree(stored.Entries)
		h.Cache, h.Compactions = newCache(rows, log), log.compactions(rows)
		h.Findings = append(h.Findings, h.proxyFindings(rows)...)
	}
	return h
}

// File describes a transcript as its client holds it, before any folding of ours.
func File(name string, t *source.Transcript, spill plan.Spill) History {
	c := contents{path: t.Path, view: heldByClient(t.Path)}
	c.calibrate(replay.Of(t))
	if t.Request != nil {
		c.prompt, c.tools = t.Request.Prompt, string(t.Request.Tools)
	}
	h := c.describe(t.Session, spill)
	h.File = redact.Text(name)
	h.Findings = h.sizeFindings()
	return h
}

// contents is what a request would be made of.
type contents struct {
	prompt, tools string
	path          []*transcript.Entry
	view          transcript.View

	calibration replay.Calibration
	unseen      int
}

// calibrate counts as a simulation would, if the transcript records its usage.
func (c *contents) calibrate(s *replay.Session) {
	h := s.History()
	c.calibration, c.unseen = h.Calibration, h.Unseen()
}

func (c contents) describe(s transcript.Session, spill plan.Spill) History {
	h := History{Session: s.ID, Agent: label(s.Agent), Model: label(s.Model), Folds: []Fold{}}
	h.Breakdown = c.breakdown(c.view)
	h.Tokens, h.FullTokens = total(h.Breakdown), total(c.breakdown(whole(c.path)))
	results := measure(c.view, spill)
	h.Retention, h.Largest = retention(results, spill), largest(results)
	for _, r := range results {
		if r.Spilled {
			h.Spills++
		}
	}
	for _, e := range c.path {
		if compacts(e) {
			h.Compactions++
		}
	}
	return h
}

func whole(path []*transcript.Entry) transcript.View {
	view := make(transcript.View, len(path))
	for i, e := range path {
		view[i] = transcript.Item{Entry: e, Position: i}
	}
	return view
}

// heldByClient gives what a client still has of path after its own compactions, which
// spare the leading directives.
func heldByClient(path []*transcript.Entry) transcript.View {
	view, lead := whole(path), 0
	for lead < len(path) && path[lead].Role == transcript.System {
		lead++
	}
	for i, e := range slices.Backward(path) {
		if e.Compacts && i >= lead {
			return slices.Delete(view, lead, max(lead, i-e.Kept))
		}
	}
	return view
}

// compacts reports whether e is a client's own compaction. A transcript marks
// one, but a proxied request shows only its summary.
func compacts(e *transcript.Entry) bool {
	return e.Compacts || slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Origin == transcript.Summary })
}

func folds(path []*transcript.Entry, records []transcript.Record) []Fold {
	refs := make(map[transcript.ID]transcript.Ref, len(path))
	for _, e := range path {
		refs[e.ID] = e.Events[0].Ref
	}
	folds := []Fold{}
	for _, r := range records {
		if f := r.Detail.Fold; f != nil && refs[r.Anchor] != "" {
			folds = append(folds, Fold{
				Window: f.Window, Turns: f.Turns, Tokens: plan.Estimate.Text(r.Text),
				First: refs[f.First], Last: refs[f.Last], Cause: f.Cause, Time: r.Time.UTC(),
			})
		}
	}
	return folds
}

// label makes a name from a transcript fit for a report.
func label(name string) string {
	const longest = 64
	return textutil.Head(textutil.OneLine(redact.Text(name)), longest)
}
