package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/report/stats"
	"github.com/unelide/unelide/internal/text/textutil"
)

// How many of each the text lists. The JSON has them all.
const (
	toolsListed    = 8
	foldsListed    = 5
	requestsListed = 6
)

// Text lays the report out for a terminal. The findings come last, where the
// eye is when it has printed.
func (r Report) Text(now time.Time, colour bool) string {
	p := &page{colour: colour}
	if h := r.History; h != nil {
		p.subject(h)
		p.breakdown(h)
		p.retention(h.Retention, h.Spills)
		p.largest(h)
		p.folds(h)
		p.cache(h.Cache)
		p.savings(h.Savings)
	}
	p.setup(r, now)
	p.settings(r.Setup.Settings)
	p.findings(r.Findings)
	return p.String()
}

func list(items ...string) string {
	return strings.Join(slices.DeleteFunc(items, func(s string) bool { return s == "" }), ", ")
}

// only gives text if the condition holds.
func only(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func (p *page) subject(h *History) {
	if h.File != "" {
		p.heading("File "+h.File, "")
	} else {
		p.heading("Session "+h.Session, "")
	}
	if about := list(h.Agent, h.Model, only(h.File != "", "as its client holds it")); about != "" {
		p.wrap(plain, "  ", about)
	}
}

func (p *page) breakdown(h *History) {
	p.heading("Where the tokens go", "estimated")
	parts := h.Breakdown
	if first := slices.IndexFunc(parts, func(p Part) bool { return p.Kind == Results }); first >= 0 && len(parts)-first > toolsListed {
		rest := parts[first+toolsListed-1:]
		parts = append(slices.Clone(parts[:first+toolsListed-1]), Part{Name: fmt.Sprintf("results of %d more tools", len(rest)), Tokens: total(rest)})
	}
	most := 0
	for _, part := range parts {
		most = max(most, part.Tokens)
	}
	var rows [][]string
	for _, part := range parts {
		rows = append(rows, []string{shorten(part.Name), textutil.Number(part.Tokens), percent(part.Tokens, h.Tokens), bar(part.Tokens, most)})
	}
	p.table(rows, names, numbers, numbers, column{style: cyan})
	sum := textutil.Count(h.Tokens, "token") + " in all"
	if h.Budget > 0 {
		sum += fmt.Sprintf(", %s of the budget of %s", percent(h.Tokens, h.Budget), textutil.Number(h.Budget))
	}
	p.wrap(plain, "  ", sum+".")
	if h.FullTokens > h.Tokens {
		p.wrap(plain, "  ", "The whole history would take "+textutil.Number(h.FullTokens)+"."+
			only(h.Compactions > 0, " The client has compacted it "+times(h.Compactions)+"."))
	}
}

// shorten keeps a name's end, which is what tells an MCP server's tools apart.
func shorten(name string) string {
	const longest = 32
	if textutil.Chars(name) <= longest {
		return name
	}
	return "…" + textutil.Tail(name, longest-1)
}

func (p *page) retention(r Retention, spills int) {
	p.heading("Tool result retention", "in the live history")
	budget, compaction := textutil.Number(r.ThresholdChars), "no"
	if r.ThresholdChars == 0 {
		budget = "off"
	}
	if r.InCompressionInput {
		compaction = "yes"
	}
	p.table([][]string{
		{"results", textutil.Number(r.Count), only(spills > 0, textutil.Number(spills)+" of them spilled to a preview")},
		{"total size", textutil.Number(r.TotalChars), "characters"},
		{"largest", textutil.Number(r.LargestChars), "characters"},
		{"global budget", budget, only(r.ThresholdChars > 0, "characters")},
		{"oversized", textutil.Number(r.Oversized), "over twice their tool's budget plus 500"},
		{"large display copies", textutil.Number(r.LargeDisplays), "over twice their tool's budget"},
		{"next compaction", compaction, "would an oversized result go into it?"},
	}, names, numbers, remarks)
}

func (p *page) largest(h *History) {
	if len(h.Largest) == 0 {
		return
	}
	aside := "characters; `unelide read REF` prints one"
	if h.File != "" {
		aside += " once it is imported"
	}
	p.heading("Largest results", aside)
	var rows [][]string
	for _, r := range h.Largest {
		rows = append(rows, []string{string(r.Ref), shorten(cmp.Or(r.Tool, "-")), textutil.Number(r.Chars), list(
			only(r.Oversized, "oversized"), only(r.Spilled, "spilled to a preview"), only(r.Truncated, "cut by the client"),
			only(r.Images > 0, textutil.Count(r.Images, "image")))})
	}
	p.table(rows, column{style: cyan}, names, numbers, remarks)
}

func (p *page) folds(h *History) {
	if h.File != "" {
		return
	}
	shown := h.Folds[max(0, len(h.Folds)-foldsListed):]
	p.heading("Folds", only(len(shown) == 0, "none")+only(len(shown) < len(h.Folds), fmt.Sprintf("the last %d of %d", len(shown), len(h.Folds))))
	var rows [][]string
	for _, f := range shown {
		rows = append(rows, []string{"window " + strconv.Itoa(f.Window), textutil.Count(f.Turns, "turn"), "→",
			textutil.Count(f.Tokens, "token"), string(f.First) + ".." + string(f.Last), f.Cause})
	}
	p.table(rows, names, numbers, remarks, numbers, column{style: cyan}, remarks)
}

func (p *page) cache(c *Cache) {
	if c == nil {
		return
	}
	p.heading("Cache", "by the provider's count")
	requests := textutil.Count(c.Requests, "request")
	if c.InputTokens == 0 {
		p.wrap(plain, "  ", "The provider gave no counts in "+requests+".")
	} else {
		p.wrap(plain, "  ", fmt.Sprintf("%s of %s came from the cache, in %s with %s.", percent(c.CachedTokens, c.InputTokens),
			textutil.Count(c.InputTokens, "token"), requests, textutil.Count(len(c.Breaks), "break")))
	}
	var rows [][]string
	for _, t := range c.Tallies() {
		var at []string
		for _, n := range t.Requests[:min(len(t.Requests), requestsListed)] {
			at = append(at, strconv.Itoa(n))
		}
		rows = append(rows, []string{string(t.Cause), times(len(t.Requests)), textutil.Count(t.Tokens, "token"),
			"at request " + list(append(at, only(len(at) < len(t.Requests), "…"))...)})
	}
	p.table(rows, names, numbers, numbers, remarks)
}

func (p *page) savings(all []Saving) {
	for _, s := range all {
		switch s.Kind {
		case stats.Real:
			p.heading("Saving", "")
		case stats.Shadow:
			p.heading("Saving", "had it not run in shadow")
		case stats.Simulated:
			p.heading("Saving", "simulated at a budget of "+textutil.Number(s.Budget))
		}
		p.wrap(plain, "  ", s.Sentence(s.Kind))
		if s.Calibration != nil {
			p.wrap(dim, "  ", s.Calibration.Basis())
		}
	}
}

func (p *page) setup(r Report, now time.Time) {
	p.heading("Set-up", "unelide "+r.Version)
	s := r.Setup.Store
	health, index := "not created yet", "up to date"
	switch s.State {
	case Readable:
		health = list("readable", showBytes(s.Bytes), textutil.Count(s.Sessions, "session"), textutil.Count(s.Events, "event"))
	case Unreadable:
		health, index = "cannot be read", "unknown"
	case Missing:
		index = "nothing to import"
	}
	if s.Pending > 0 {
		index = "behind by " + textutil.Count(s.Pending, "transcript")
	}
	rows := [][]string{{"store", s.Location}, {"", health}}
	if s.State == Readable {
		rows = append(rows, []string{"", "`unelide check` reads all of it for damage"})
	}
	rows = append(rows, []string{"index", index})
	for _, c := range r.Setup.Clients {
		history, traffic := "no transcripts", "never proxied"
		if c.Transcripts > 0 {
			history = textutil.Count(c.Transcripts, "transcript") + ", the latest " + ago(now, c.Latest)
		}
		if !c.LastProxied.IsZero() {
			traffic = "last proxied " + ago(now, c.LastProxied)
		}
		rows = append(rows, []string{c.Name, history})
		if traffic = list(only(s.State != Unreadable, traffic), only(c.PointsAt != "", "set to "+c.PointsAt),
			only(c.Bypassing, "bypassing the proxy"), only(c.Compacting, "compacting behind the proxy")); traffic != "" {
			rows = append(rows, []string{"", traffic})
		}
	}
	if len(r.Setup.Clients) == 0 {
		rows = append(rows, []string{"clients", "none found"})
	}
	p.table(rows, names, names)
}

func ago(now, then time.Time) string {
	switch d := now.Sub(then); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return textutil.Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return textutil.Count(int(d.Hours()), "hour") + " ago"
	default:
		return textutil.Count(int(d.Hours()/24), "day") + " ago"
	}
}

// settings gives a line to each that the user chose, and a paragraph to the rest.
func (p *page) settings(all []Setting) {
	p.heading("Settings", "and where each came from")
	var rows [][]string
	var defaults []string
	for _, s := range all {
		if s.Name == "store" {
			s.Value = "as above"
		}
		if s.Source != defaultSource {
			rows = append(rows, []string{s.Name, s.Value, s.Source})
		} else if s.Name != "store" {
			defaults = append(defaults, s.Name+"="+strings.ReplaceAll(s.Value, " ", ""))
		}
	}
	p.table(rows, names, names, remarks)
	p.wrap(dim, "  defaults: ", strings.Join(defaults, " "))
}

func (p *page) findings(all []Finding) {
	p.heading("Findings", "")
	if len(all) == 0 {
		p.wrap(plain, "  ", "Nothing needs your attention.")
	}
	for i, f := range all {
		p.WriteString(only(i > 0, "\n"))
		p.wrap(map[Level]style{Problem: red, Warning: yellow, Note: cyan}[f.Level], fmt.Sprintf("  %-9s", f.Level), f.Text)
		p.wrap(dim, "        →  ", f.Advice)
	}
}
