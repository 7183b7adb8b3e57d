package plan

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	// Output and arguments this short cost little more than the note in their place.
	shortOutputBytes   = 160
	shortArgumentBytes = 400

	editedNote = "\n[this file has been edited since this read]"
)

// trimsOf gives the trims that leave of carrier i only the kept items.
func (d *draft) trimsOf(i int, kept []standing) map[transcript.ID]transcript.Trim {
	e, trims := d.path.entries[i], map[transcript.ID]transcript.Trim{}
	for j := range e.Events {
		ev := &e.Events[j]
		items := slices.DeleteFunc(slices.Clone(kept), func(item standing) bool { return item.event != j })
		// A swap would take the tools that a result loads out of it.
		loads := ev.Kind == transcript.Result && slices.ContainsFunc(e.Settings, func(s transcript.Setting) bool { return s.Event == j })
		trim := transcript.Trim{Event: ev.ID, Bytes: len(ev.Text)}
		switch {
		case ev.Purged || loads:
		case ev.Kind == transcript.Call && len(items) == 0:
			trim.Cuts = cutArguments(ev)
		case ev.Kind == transcript.Result || ev.Kind == transcript.Message && e.Role != transcript.Assistant:
			trim.Cuts = d.cutAround(e, ev, items)
		}
		if len(trim.Cuts) > 0 || len(items) > 0 && (ev.Kind == transcript.Result || d.spills[ev.ID] != nil) {
			trims[ev.ID] = trim
		}
	}
	return trims
}

func omitted(ev *transcript.Event) string { return "[omitted: " + string(ev.Ref) + "]" }

// cutAround cuts all of an event but the items.
func (d *draft) cutAround(e *transcript.Entry, ev *transcript.Event, items []standing) (cuts []transcript.Cut) {
	slices.SortFunc(items, func(a, b standing) int { return a.from - b.from })
	if len(items) == 0 && ev.HasMedia() {
		return []transcript.Cut{{To: len(ev.Text), Note: omitted(ev)}}
	}
	at := 0
	cutUpTo := func(end int) {
		gap := ev.Text[at:max(at, end)]
		text := strings.TrimSpace(gap)
		// However short, a notice goes, since it may be one that was replaced.
		harmless := ev.Kind == transcript.Result && len(text) <= shortOutputBytes && !strings.Contains(text, "<system-reminder>") ||
			e.Role == transcript.User && len(text) <= len(omitted(ev))
		if text != "" && !harmless {
			from := at + strings.Index(gap, text)
			cuts = append(cuts, transcript.Cut{From: from, To: from + len(text), Note: omitted(ev)})
		}
	}
	edited := false
	for _, item := range items {
		cutUpTo(item.from)
		at = max(at, item.to)
		edited = edited || item.label == taskFileLabel && d.path.ledger.edited[item.name] > item.at
	}
	cutUpTo(len(ev.Text))
	if edited {
		cuts = append(cuts, transcript.Cut{From: len(ev.Text), To: len(ev.Text), Note: editedNote})
	}
	return cuts
}

// cutArguments cuts the long strings in a call's arguments, which keep their shape.
func cutArguments(call *transcript.Event) (cuts []transcript.Cut) {
	if len(call.Text) <= shortArgumentBytes {
		return nil
	}
	if !gjson.Valid(call.Text) {
		return []transcript.Cut{{To: len(call.Text), Note: omitted(call)}}
	}
	var walk func(_, v gjson.Result) bool
	walk = func(_, v gjson.Result) bool {
		if v.Type == gjson.JSON {
			v.ForEach(walk)
		} else if len(v.Raw) > shortArgumentBytes && v.Type == gjson.String && strings.HasPrefix(call.Text[v.Index:], v.Raw) {
			cuts = append(cuts, transcript.Cut{From: v.Index + 1, To: v.Index + len(v.Raw) - 1, Note: omitted(call)})
		}
		return true
	}
	walk(gjson.Result{}, gjson.Parse(call.Text))
	return cuts
}

// itemIn gives entry i as a view of that shape would show it.
func (d *draft) itemIn(s shape, i int) transcript.Item {
	it := d.item(i)
	if len(s.trims) == 0 {
		return it
	}
	for j := range it.Entry.Events {
		ev := &it.Entry.Events[j]
		trim, ok := s.trims[ev.ID]
		if !ok || ev.Purged || d.path.isRewritten(i, j) {
			continue
		}
		it.Swaps = slices.DeleteFunc(it.Swaps, func(swap transcript.Swap) bool { return swap.Event == j })
		if text, cut := trim.Apply(ev.Text); cut {
			it.Swaps = append(it.Swaps, transcript.Swap{Event: j, Text: text})
		}
	}
	return it
}

// standingIn gives what a spill must keep of a result: whether all of it is a
// standing item, and else the standing notices at its end.
func (p *Path) standingIn(result *transcript.Event) (all bool, notices string) {
	if result.Kind != transcript.Result {
		return false, ""
	}
	for _, n := range clients.ResultNotices(p.callOf(result), result) {
		switch {
		case n.Hold == clients.Passing || n.Hold == clients.Reuse:
		case n.From == 0:
			all = true
		default:
			notices += "\n\n" + redact.Text(result.Text[n.From:n.To])
		}
	}
	return all, notices
}
