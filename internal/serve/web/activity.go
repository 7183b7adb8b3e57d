package web

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/transcript"
)

const answersPerPage = 20

// answer is a spill or a recall: an event, and the text that we gave for it.
type answer struct {
	placed
	text string
}

// activity is what we did in a session besides folding.
type activity struct {
	spills, recalls []answer
	notes           []notes.Note
}

func activityOf(r *replay.Session) activity {
	a := activity{notes: notes.Of(r.Entries).Notes}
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
				a.spills = append(a.spills, answer{placed{e, ev}, preview})
			}
			if call, answered := calls[ev.Call]; answered {
				a.recalls[call].text = ev.Text
			} else if ev.Kind == transcript.Call && isRecall(ev.Tool) {
				calls[ev.ID], a.recalls = len(a.recalls), append(a.recalls, answer{placed: placed{e, ev}})
			} else if text := snippets[ev.ID]; text != "" {
				a.recalls = append(a.recalls, answer{placed{e, ev}, text})
			}
		}
	}
	return a
}

func isRecall(tool string) bool {
	return slices.ContainsFunc([]string{recall.SearchTool, recall.ReadTool, recall.Evidence.Name, notes.ReadTool},
		func(ours string) bool { return clients.Is(tool, ours) })
}

// rowsOf shows one page of spills or recalls.
func rowsOf(all []answer, change string, q query) comparison {
	shown, pages := paginate(all, answersPerPage, 0, q, "page", "#detail")
	c := comparison{Pager: pages}
	for _, a := range shown {
		c.Rows = append(c.Rows, row{Change: change, Saw: clean(a.text), Real: []card{a.card("")}})
	}
	return c
}
