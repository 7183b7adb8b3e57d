package eval

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"

	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/text/textutil"
)

//go:embed html.tmpl
var pageText string

// Terms says in three lines what was replayed, and how it was counted.
func (r *Report) Terms() string {
	return fmt.Sprintf("%s and %s, at a budget of %s tokens.\n%s\nA cached token costs %g, and any other %g.",
		textutil.Count(len(r.Sessions), "session"), textutil.Count(r.Requests, "request"),
		textutil.Number(r.Budget), r.basis(), r.CacheRead, r.CacheWrite)
}

func (r *Report) basis() string {
	fixed := textutil.Number(r.FixedTokens)
	if r.FourChars {
		return "A token is four characters. The fixed prompt is " + fixed + " tokens."
	}
	if len(r.Sessions) == 1 {
		return r.Sessions[0].Calibration.Basis()
	}
	calibrated := 0
	for _, s := range r.Sessions {
		calibrated += count(s.Calibration.Calibrated())
	}
	if calibrated == 0 {
		return replay.Calibration{PromptTokens: r.FixedTokens}.Basis()
	}
	basis := "Tokens are calibrated to the recorded usage of " + textutil.Count(calibrated, "session") + "."
	if calibrated < len(r.Sessions) {
		basis += " In the others they are estimated, with " + fixed + " assumed for the system prompt and tools."
	}
	return basis
}

// Saving says what the index would have saved, as doctor does of one session.
func (r *Report) Saving() string {
	index := r.Of(Index)
	return stats.Row{
		Requests: r.Requests, SentTokens: index.SentTokens, SavedTokens: r.Of(Full).SentTokens - index.SentTokens,
		SavedShare: 1 - index.Cost, Folds: index.Folds,
	}.Sentence(stats.Simulated)
}

// Table gives the figures as text: two rows of headings, then one for each policy.
func (r *Report) Table() [][]string {
	rows := [][]string{
		{"", "Blind", "Paged", "Miss", "Thread", "", "Cached", "Mean", "Peak", "Over", "", "Blind", "Found", "Found by"},
		{"Policy", "edits", "cost", "rate", "kept", "Cost", "share", "tokens", "tokens", "budget", "Folds", "repeats", "by ref", "search"},
	}
	for _, f := range r.Policies {
		byRef, bySearch := "-", "-"
		if f.Recovery != nil {
			byRef, bySearch = percent(f.Recovery.ByRef), percent(f.Recovery.BySearch)
		}
		rows = append(rows, []string{
			f.Policy.Title(), percent(f.BlindEdits), fmt.Sprintf("%.2f", f.PagedCost),
			percent(f.MissRate), percent(f.ThreadKept), fmt.Sprintf("%.2f", f.Cost), percent(f.CachedShare),
			textutil.Number(f.MeanTokens), textutil.Number(f.PeakTokens), textutil.Number(f.OverBudget),
			textutil.Number(f.Folds), textutil.Number(f.BlindRepeats), byRef, bySearch,
		})
	}
	return rows
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

type page struct {
	*Report
	Index, Sliding Figures
	Headings       [][]string
	Rows           [][]string // in the order of Policies
	Rivals         []Policy
	Scatter        chart
	Timelines      []timeline
}

type timeline struct {
	Trace
	Title    string
	Requests int
	Chart    chart
}

// WriteHTML writes the report as one page that needs no script and no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"percent": percent, "number": textutil.Number, "count": textutil.Count,
	}).Parse(pageText)
	if err != nil {
		return err
	}
	table := r.Table()
	p := page{Report: r, Index: r.Of(Index), Sliding: r.Of(Sliding), Headings: table[:2], Rows: table[2:], Scatter: r.scatter()}
	for _, f := range r.Policies {
		if f.Policy != Full && f.Policy != Index {
			p.Rivals = append(p.Rivals, f.Policy)
		}
	}
	for _, s := range r.Sessions {
		p.Timelines = append(p.Timelines, timeline{s, filepath.Base(s.Name), len(s.Tokens[Full]), r.timeline(s)})
	}
	slices.SortStableFunc(p.Timelines, func(a, b timeline) int { return b.Requests - a.Requests })
	return t.Execute(w, p)
}
