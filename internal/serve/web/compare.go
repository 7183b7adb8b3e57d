package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	rowsPerPage   = 150
	foldedPerPage = 100
	excerptChars  = 2000
	promptChars   = 100_000
)

// placed is an event with its entry.
type placed struct {
	entry *transcript.Entry
	event *transcript.Event
}

// eventsOf gives the events of the entries that a model could be shown.
func eventsOf(entries []*transcript.Entry) (events []placed) {
	for _, e := range entries {
		if !e.Bookkeeping() {
			events = appendEvents(events, e)
		}
	}
	return events
}

func appendEvents(events []placed, e *transcript.Entry) []placed {
	for i := range e.Events {
		events = append(events, placed{e, &e.Events[i]})
	}
	return events
}

// card is an event as a page shows it. Its text is clean.
type card struct {
	Ref                      transcript.Ref
	Class, Who, Label, Line  string
	Outcome                  string // unless it is ok or unknown
	Text                     string
	Chars, Images, Documents int
	Cut, Focus               bool
	Kept                     bool // a fold passed over it, as a pin or a standing item
}

func (p placed) card(focus transcript.Ref) card { return p.cardOf(focus, excerptChars) }

func (p placed) cardOf(focus transcript.Ref, chars int) card {
	ev := p.event
	text := clean(ev.Text)
	if ev.Purged {
		text = transcript.PurgedText
	}
	c := card{
		Ref: ev.Ref, Class: string(ev.Kind), Who: string(ev.Kind), Line: line(text, lineChars),
		Text: textutil.Clip(text, chars), Chars: textutil.Chars(text), Focus: ev.Ref == focus,
	}
	c.Cut = c.Chars > chars
	if !ev.Purged {
		c.Images, c.Documents = ev.Images, ev.Documents
	}
	c.Label = recall.About{Role: p.entry.Role, Kind: ev.Kind, Origin: ev.Origin, Tool: name(ev.Tool), Outcome: ev.Outcome.State()}.Label()
	if ev.Kind == transcript.Result { // a client's envelope would make every line look alike
		c.Line = cmp.Or(line(clients.Output(text), lineChars), c.Line)
	}
	switch status := ev.Outcome.Status; {
	case ev.Kind == transcript.Call:
		c.Who, c.Line = name(ev.Tool), line(gist(text), lineChars)
	case status == transcript.Failed || status == transcript.Denied:
		c.Outcome = ev.Outcome.String()
	case ev.Kind != transcript.Message:
	case ev.Origin != "" && ev.Origin != transcript.Typed:
		c.Class, c.Who = "client", "client"
	default:
		c.Class, c.Who = string(p.entry.Role), string(p.entry.Role)
	}
	return c
}

func cards(events []placed, focus transcript.Ref) []card {
	out := make([]card, len(events))
	for i, p := range events {
		out[i] = p.card(focus)
	}
	return out
}

// row sets one part of a view against the log.
type row struct {
	Change string // "" if the event went as it was
	Saw    string
	Real   []card
	Pager  pager // of a fold's events

	New      bool // the request before did not have it
	OpensNew bool // it is the first new event on its page

	events []placed
	kept   bool
}

// comparison is one page of a request.
type comparison struct {
	Rows     []row
	Pager    pager
	Exact    bool // the rows are known to have been sent
	Supposed bool // they are known not to have been

	Prompt, Tools, AddedTools string
}

// paged gives the page of rows that q asks for. Failing that, it is the one with
// the ref in q, or else with the row at focus.
func paged(rows []row, focus int, q query) (c comparison) {
	ref := transcript.Ref(q.Get("ref"))
	focused := func(p placed) bool { return p.event.Ref == ref }
	if at := slices.IndexFunc(rows, func(r row) bool { return slices.ContainsFunc(r.events, focused) }); at >= 0 {
		focus = at
	}
	c.Rows, c.Pager = paginateBack(rows, rowsPerPage, focus, q, "page", "#detail")
	opened := false
	for i := range c.Rows {
		r := &c.Rows[i]
		r.events, r.Pager = paginate(r.events, foldedPerPage, slices.IndexFunc(r.events, focused), q.Set("page", c.Pager.Page), "folded", "#fold")
		r.Saw, r.Real = clean(r.Saw), cards(r.events, ref)
		if r.kept {
			r.Real[0].Kept = true
		}
		if r.New && !opened && !r.IsFold() {
			r.OpensNew, opened = true, true
		}
	}
	return c
}

// IsFold reports whether the row is the text that stands for the folded turns.
func (r row) IsFold() bool { return r.Change == string(transcript.FoldRecord) }

// HasNew reports whether the page marks where the new rows begin.
func (c comparison) HasNew() bool {
	return slices.ContainsFunc(c.Rows, func(r row) bool { return r.OpensNew })
}

// eventRow sets event i of an item against what was sent for it. The fold may be nil.
func eventRow(item transcript.Item, i int, fold *transcript.Fold) row {
	ev := &item.Entry.Events[i]
	r := row{events: []placed{{item.Entry, ev}}, kept: fold != nil && slices.Contains(fold.Pins, item.Entry.ID)}
	text, swapped := item.Text(i)
	switch {
	case item.DropThinking && ev.Kind == transcript.Thinking:
		r.Change = string(transcript.ThinkingRecord)
	case !swapped:
	case ev.Purged:
		r.Change, r.Saw = "purged", text
	case ev.Text != "" && strings.HasPrefix(text, ev.Text):
		r.Change, r.Saw = "extended", text
	case r.kept && slices.ContainsFunc(fold.Trims, func(t transcript.Trim) bool { return t.Event == ev.ID }):
		r.Change, r.Saw = "trimmed", text
	default:
		r.Change, r.Saw = string(transcript.SpillRecord), text
	}
	return r
}

// align gives a row for each part of view, with the events that it stands for.
// The entries from position newFrom on are new.
func align(path []*transcript.Entry, view plan.Plan, newFrom int) []row {
	sent := make([]bool, len(path))
	var rows []row
	fold := -1
	for _, item := range view.View {
		if item.Record != nil {
			if item.Record.Kind == transcript.FoldRecord {
				fold = len(rows)
			}
			rows = append(rows, row{Change: string(item.Record.Kind), Saw: item.Record.Text})
			continue
		}
		sent[item.Position] = true
		for i := range item.Entry.Events {
			r := eventRow(item, i, view.Fold)
			r.New = item.Position >= newFrom
			rows = append(rows, r)
		}
	}
	var omitted []placed
	for at, e := range path {
		if !sent[at] && !e.Bookkeeping() {
			omitted = appendEvents(omitted, e)
		}
	}
	if fold >= 0 {
		rows[fold].events = omitted
	} else if len(omitted) > 0 {
		rows = append(rows, row{Change: "omitted", events: omitted})
	}
	return rows
}
