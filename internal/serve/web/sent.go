package web

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/transcript"
)

// sentAt gives the path of request i, and the view that its provider got.
func (r *timeline) sentAt(i int) ([]*transcript.Entry, plan.Plan) {
	row, known := r.Requests[i], *r.Session
	terms := row.Terms()
	switch {
	case sentWhole(terms):
		known.Records = nil
	case terms.Sent.Instead != "":
		known.Records = r.Records[:min(terms.Sent.Records, len(r.Records))]
	}
	path, view := known.At(i)
	if sentWhole(terms) {
		view.View = slices.DeleteFunc(view.View, func(it transcript.Item) bool { return r.isHiddenTurn(it.Entry) })
	}
	for n := range view.View {
		it := &view.View[n]
		it.DropThinking = it.DropThinking || terms.Sent.Unthinking
		if it.Record != nil && it.Record.Kind == transcript.FoldRecord && sentMarkerAlone(row.Window, terms) {
			bare := *it.Record
			bare.Text = plan.MarkerOf(bare.Text)
			it.Record = &bare
		}
	}
	return path, view
}

// sentWhole reports whether the provider got the client's own history, and no view.
func sentWhole(terms transcript.Terms) bool {
	return terms.Shadow || terms.Sent.Instead == transcript.OwnRequest
}

func sentMarkerAlone(window int, terms transcript.Terms) bool {
	return terms.Sent.Instead == transcript.MarkerAlone || terms.BareWindow > 0 && terms.BareWindow == window
}

// isHiddenTurn reports whether e only recalls, in a round that the client never saw.
func (r *timeline) isHiddenTurn(e *transcript.Entry) (hidden bool) {
	if e == nil {
		return false
	}
	for _, ev := range e.Events {
		if ev.Kind != transcript.Call && ev.Kind != transcript.Result {
			continue
		}
		hidden = ourTools[ev.Tool] != "" && slices.ContainsFunc(r.Records, func(record transcript.Record) bool {
			return record.Kind == transcript.HiddenRecord && strings.Contains(record.Text, ev.CallID)
		})
		if !hidden {
			return false
		}
	}
	return hidden
}

// ourTools has the definition of each tool that we may add, by its name.
var ourTools = func() map[string]string {
	byName := map[string]string{}
	for _, tool := range engine.Tools(true, engine.OwnEvidence) {
		byName[tool.Name] = tool.Description + "\n" + string(tool.Schema)
	}
	return byName
}()

// addedTools spells out the tools that a request's row names.
func addedTools(names []string) string {
	var definitions []string
	for _, tool := range names {
		definitions = append(definitions, tool+"\n"+ourTools[tool])
	}
	return clean(strings.Join(definitions, "\n\n"))
}

// Departure says how the request differed from the planned view, or "".
func (p *position) Departure() string {
	const refused = "Fallback: the planned view was refused, or could not be stored. "
	switch terms := p.Terms; {
	case terms.Shadow:
		return ""
	case terms.Sent.Instead == transcript.OwnRequest:
		return refused + "The client's own request was sent instead, with nothing folded."
	case terms.Sent.Instead == transcript.LastView:
		return refused + "The last stored view was sent instead, with the messages since."
	case sentMarkerAlone(p.Row.Window, terms):
		return "Fallback: the provider refused the fold's text, so only its marker was sent."
	case terms.Fallback:
		return "Fallback: an older release did not record what it sent instead. This is the view that it planned."
	}
	return ""
}

// exact reports whether the log and the request's row tell all that was sent.
func (p *position) exact() bool {
	unknownFallback := p.Terms.Fallback && !p.Terms.Shadow && p.Terms.Sent.Instead == ""
	return p.Row.API != "" && !unknownFallback && !p.Rewritten && !p.Terms.Alternate
}

// sentBefore counts the entries of path that the request before i had too.
func (r *timeline) sentBefore(i int, path []*transcript.Entry) (n int) {
	if i == 0 {
		return 0
	}
	earlier := transcript.PathTo(r.Entries, r.Requests[i-1].Leaf)
	for n < min(len(earlier), len(path)) && earlier[n].ID == path[n].ID {
		n++
	}
	return n
}
