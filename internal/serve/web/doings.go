package web

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/transcript"
)

const doingsPerPage = 20

// doing is a spill or a recall: an event, and the text that we gave for it.
type doing struct {
	placed
	text string
}

// doings is what we did in a session besides folding.
type doings struct {
	spills, recalls []doing
	notes           []notes.Note
}

func doingsOf(r *replay.Session) doings {
	d := doings{notes: notes.Of(r.Entries).Notes}
	previews, snippets := map[transcript.ID]string{}, map[transcript.ID]string{}
	for _, record := range r.Records {
		switch record.Kind {
		case transcript.SpillRecord:
			previews[record.Detail.Target] = record.Text
		case transcript.RecallRecord:
			snippets[record.Anchor] = record.Text
		}
	}
	calls := map[transcript.ID]int{}
	for _, e := range r.Entries {
		for i := range e.Events {
			ev := &e.Events[i]
			if preview, ok := previews[ev.ID]; ok {
				d.spills = append(d.spills, doing{placed{e, ev}, preview})
			}
			if call, answered := calls[ev.Call]; answered {
				d.recalls[call].text = ev.Text
			} else if ev.Kind == transcript.Call && isRecall(ev.Tool) {
				calls[ev.ID], d.recalls = len(d.recalls), append(d.recalls, doing{placed: placed{e, ev}})
			} else if text := snippets[ev.ID]; text != "" {
				d.recalls = append(d.recalls, doing{placed{e, ev}, text})
			}
		}
	}
	return d
}

func isRecall(tool string) bool {
	return slices.ContainsFunc([]string{recall.SearchTool, recall.ReadTool, recall.Evidence.Name, notes.ReadTool},
		func(ours string) bool { return clients.Is(tool, ours) })
}

// rowsOf shows one page of spills or recalls.
func rowsOf(all []doing, change string, q query) comparison {
	shown, pages := paginate(all, doingsPerPage, 0, q, "page", "#detail")
	c := comparison{Pager: pages}
	for _, d := range shown {
		c.Rows = append(c.Rows, row{Change: change, Saw: clean(d.text), Real: []card{d.card("")}})
	}
	return c
}
