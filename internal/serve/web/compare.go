package web

import (
	"slices"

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

func appendEvents(events []placed, e *transcript.Entry) []placed {
	for i := range e.Events {
		events = append(events, placed{e, &e.Events[i]})
	}
	return events
}

// card is an event as a page shows it. Its text is clean.
type card struct {
	Ref                     transcript.Ref
	Class, Who, Label, Line string
	Outcome                 string // unless it is ok or unknown
	Text                    string
	Chars, Images           int
	Cut, Focus              bool
}

func (p placed) card(focus transcript.Ref) card {
	ev := p.event
	text := clean(ev.Text)
	if ev.Purged {
		text = transcript.PurgedText
	}
	c := card{
		Ref: ev.Ref, Class: string(ev.Kind), Who: string(ev.Kind), Line: line(text, lineChars),
		Text: textutil.Clip(text, excerptChars), Chars: textutil.Chars(text), Images: ev.Images, Focus: ev.Ref == focus,
	}
	c.Cut = c.Chars > excerptChars
	c.Label = recall.About{Role: p.entry.Role, Kind: ev.Kind, Origin: ev.Origin, Tool: name(ev.Tool), Outcome: ev.Outcome.State()}.Label()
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

	events []placed
}

// comparison is one page of a request.
type comparison struct {
	Rows          []row
	Pager         pager
	Prompt, Tools string
}

func compare(path []*transcript.Entry, view plan.Plan, reply []placed, q query) comparison {
	focus := transcript.Ref(q.Get("ref"))
	focused := func(p placed) bool { return p.event.Ref == focus }
	rows := align(path, view.View)
	if len(reply) > 0 {
		rows = append(rows, row{Change: "reply", events: reply})
	}
	at := slices.IndexFunc(rows, func(r row) bool { return slices.ContainsFunc(r.events, focused) })
	var c comparison
	c.Rows, c.Pager = paginate(rows, rowsPerPage, at, q, "page", "#detail")
	for i := range c.Rows {
		r := &c.Rows[i]
		r.events, r.Pager = paginate(r.events, foldedPerPage, slices.IndexFunc(r.events, focused), q, "folded", "#detail")
		r.Saw, r.Real = clean(r.Saw), cards(r.events, focus)
	}
	return c
}

// align gives a row for each part of view, with the events that it stands for.
func align(path []*transcript.Entry, view transcript.View) []row {
	sent := make([]bool, len(path))
	var rows []row
	fold := -1
	for _, item := range view {
		if item.Record != nil {
			if item.Record.Kind == transcript.FoldRecord {
				fold = len(rows)
			}
			rows = append(rows, row{Change: string(item.Record.Kind), Saw: item.Record.Text})
			continue
		}
		sent[item.Position] = true
		for i := range item.Entry.Events {
			ev := &item.Entry.Events[i]
			r := row{events: []placed{{item.Entry, ev}}}
			if text, swapped := item.Text(i); swapped {
				r.Change, r.Saw = string(transcript.SpillRecord), text
			} else if item.DropThinking && ev.Kind == transcript.Thinking {
				r.Change = string(transcript.ThinkingRecord)
			}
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
