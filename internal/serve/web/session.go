package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const foldsPerPage = 50

type sessionPage struct {
	Info    store.SessionInfo
	Title   string
	Parent  string // if it is in the store
	Summary summary
	Budget  int
	Chart   chart
	Tabs    []tab
	Tab     string
	Base    query // names the session and nothing in it

	Request      *position           // nil if there is none yet
	Compacted    *transcript.Request // the last `compact` of a session that was never proxied
	Comparison   comparison
	Conversation conversation
	Folds        []foldRow
	Notes        []notes.Note
	Breakdown    breakdown
	Pager        pager
}

// FoldLink leads to a request that folded. In shadow, only the planned view has the fold.
func (p sessionPage) FoldLink(request int) string {
	if p.Summary.Shadowed.Requests > 0 {
		return p.Base.Set("planned", 1).With("request", request)
	}
	return p.Base.With("request", request)
}

type tab struct {
	Name, Label, URL string
	Count            int
}

// position is the chosen request, and the numbers of its neighbours, or 0.
type position struct {
	point
	Row                                    transcript.Request
	Terms                                  transcript.Terms
	Following                              bool // the address names no request, so it is the latest
	Planned                                bool // the page shows a shadow request's view, which was not sent
	Rewritten                              bool // by now the client has changed history that it had sent
	Previous, Next, PreviousFold, NextFold int
}

// Usage is the provider's own count, which for a shadow request is not the view's.
func (p *position) Usage() transcript.Usage {
	usage := p.Row.Usage
	usage.Input = cost.InputTokens(p.Row)
	return usage
}

type foldRow struct {
	Request, Before, After int
	Fold                   *transcript.Fold
}

func (v *viewer) session(ctx context.Context, in visit) (page, error) {
	q := in.query
	budget, err := q.number("budget")
	if err != nil {
		return page{}, err
	}
	settings := v.Settings
	settings.Budget = cmp.Or(budget, settings.Budget)
	if err := settings.Validate(); err != nil {
		return page{}, fmt.Errorf("%w budget: %w", recall.ErrInvalid, err)
	}
	r, err := v.timeline(ctx, sessionKey{in.owner, q.Get("id"), budget}, in.background)
	if err != nil {
		return page{}, err
	}
	data := sessionPage{
		Info: r.Info, Summary: r.summary, Budget: r.settings.Budget,
		Tab: q.Get("tab"), Base: q.only("id", "budget", "planned"), Tabs: r.tabs(q), Compacted: r.compacted(),
	}
	data.Title, err = v.titleOf(ctx, in.owner, r.Info.ID)
	if err != nil {
		return page{}, err
	}
	if id := r.Info.Parent; id != "" {
		if _, err := v.engine.Store().Session(ctx, in.owner, id); err == nil {
			data.Parent = id
		}
	}
	data.Request, err = r.position(q)
	if err != nil {
		return page{}, err
	}
	if data.Request != nil {
		data.Chart = draw(r.points, r.folds, r.settings.Budget, data.Request.Request-1)
	}
	switch data.Tab {
	case "":
		data.Comparison = r.compare(data.Request, q)
	case "compacted":
		if data.Compacted == nil {
			return page{}, fmt.Errorf("%w tab: the session has no view from `unelide compact` alone", transcript.ErrNotFound)
		}
		path, view := r.stored.At(len(r.stored.Requests) - 1)
		data.Comparison = paged(align(path, view, len(path)), 0, q)
	case "conversation":
		data.Conversation = conversationOf(r, q)
	case "breakdown":
		data.Breakdown = breakdownOf(r)
	case "folds":
		data.Folds, data.Pager = paginate(r.foldRows(), foldsPerPage, 0, q, "page", "#detail")
	case "spills":
		data.Comparison = rowsOf(r.activity.spills, string(transcript.SpillRecord), q)
	case "recalls":
		data.Comparison = rowsOf(r.activity.recalls, string(transcript.RecallRecord), q)
	case "notes":
		data.Notes = r.activity.notes
	default:
		return page{}, fmt.Errorf("%w tab", recall.ErrInvalid)
	}
	return page{
		Template: "session", Title: data.Title, Data: data,
		Watch: "version?id=" + url.QueryEscape(r.Info.ID), Version: r.version,
	}, nil
}

// titleOf names a session for people: by its title, or else its id.
func (v *viewer) titleOf(ctx context.Context, owner, id string) (string, error) {
	info, err := v.engine.Store().Session(ctx, owner, id)
	if err != nil {
		return "", err
	}
	title, err := v.reader(owner).Title(ctx, info)
	return name(cmp.Or(title, id)), err
}

func (r *timeline) tabs(q query) []tab {
	tabs := []tab{
		{Label: "Request"},
		{Name: "conversation", Label: "Conversation"},
		{Name: "breakdown", Label: "Breakdown"},
		{Name: "folds", Label: "Folds", Count: len(r.folds)},
		{Name: "spills", Label: "Spills", Count: len(r.activity.spills)},
		{Name: "recalls", Label: "Recalls", Count: len(r.activity.recalls)},
		{Name: "notes", Label: "Notes", Count: len(r.activity.notes)},
	}
	if r.compacted() != nil {
		tabs = slices.Insert(tabs, 1, tab{Name: "compacted", Label: "Compacted"})
	}
	for i := range tabs {
		tabs[i].URL = q.only("id", "budget", "planned", "request").With("tab", tabs[i].Name)
	}
	return tabs
}

// compacted gives the last stored view that a simulation stands in for, or nil.
func (r *timeline) compacted() *transcript.Request {
	if n := len(r.stored.Requests); n > 0 && r.Session != r.stored {
		return &r.stored.Requests[n-1]
	}
	return nil
}

// position finds the request that q names by its number or by a ref, or else the latest.
func (r *timeline) position(q query) (*position, error) {
	n, err := q.number("request")
	if err != nil {
		return nil, err
	}
	total := len(r.points)
	if n > total {
		return nil, fmt.Errorf("%w request: the session has %s", transcript.ErrNotFound, textutil.Count(total, "request"))
	}
	if total == 0 {
		return nil, nil
	}
	if ref := q.Get("ref"); n == 0 && ref != "" {
		n = r.firstWith(transcript.Ref(ref)) + 1
	}
	i := cmp.Or(n, total) - 1
	p := &position{point: r.points[i], Row: r.Requests[i], Following: n == 0, Previous: i}
	p.Terms = p.Row.Terms()
	p.Planned = p.Terms.Shadow && q.Get("planned") != ""
	p.Rewritten = r.firstRewrite > 0 && p.Request >= r.firstRewrite
	if i+1 < total {
		p.Next = i + 2
	}
	if at, _ := slices.BinarySearch(r.folds, i); at > 0 {
		p.PreviousFold = r.folds[at-1] + 1
	}
	if at, _ := slices.BinarySearch(r.folds, i+1); at < len(r.folds) {
		p.NextFold = r.folds[at] + 1
	}
	return p, nil
}

// compare opens on what is new in a request: its fold if it has just made one,
// and else its end. The latest request always opens on its end.
func (r *timeline) compare(p *position, q query) comparison {
	if p == nil {
		path, view := r.Live()
		rows := align(path, view, len(path))
		return paged(rows, len(rows)-1, q)
	}
	i, viewAt := p.Request-1, r.sentAt
	if p.Planned {
		viewAt = r.At
	}
	path, view := viewAt(i)
	rows := append(align(path, view, r.sentBefore(i, path)), row{Change: "reply", events: eventsOf(r.reply(i))})
	focus := len(rows) - 1
	if at := slices.IndexFunc(rows, row.IsFold); at >= 0 && slices.Contains(r.folds, i) {
		rows[at].New = true
		if !p.Following {
			focus = at
		}
	}
	c := paged(rows, focus, q.Set("request", p.Request)) // so that its pages stay put as the session grows
	c.Supposed = p.Planned || r.Session.Simulated
	c.Exact = !c.Supposed && p.exact()
	if c.Pager.Page == 1 {
		c.Prompt, c.Tools = textutil.Clip(clean(p.Row.Prompt), promptChars), textutil.Clip(clean(p.Row.Tools), promptChars)
		added := p.Terms.Sent.Tools
		if r.Session.Simulated {
			for _, tool := range replay.OurTools(r.settings) {
				added = append(added, tool.Name)
			}
		}
		c.AddedTools = addedTools(added)
	}
	return c
}

func (r *timeline) foldRows() []foldRow {
	byWindow := map[int]*transcript.Fold{}
	for _, record := range r.Records {
		if fold := record.Detail.Fold; fold != nil {
			byWindow[fold.Window] = fold
		}
	}
	rows := make([]foldRow, len(r.folds))
	for n, i := range r.folds {
		before := r.points[i].Full
		if i > 0 {
			before = r.points[i-1].Sent
		}
		rows[n] = foldRow{i + 1, before, r.points[i].Sent, byWindow[r.Requests[i].Window]}
	}
	return rows
}
