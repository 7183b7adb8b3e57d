package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// An aside is a record whose text follows its anchor: a reminder, chat recall or inherited files.

// asides gives those that follow entry i. Only chat recall outlasts its window.
func (d *draft) asides(i int) []*transcript.Record {
	if len(d.asidesAt[i]) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.asidesAt[i]), func(r *transcript.Record) bool {
		return r.Kind == transcript.ReminderRecord && r.Key != strconv.Itoa(d.window()) ||
			isFiles(r) && (d.fold != nil || d.shedding)
	})
}

// joinsAsides reports whether the entry takes its asides into its own text,
// because they could not follow it as a message of their own.
func joinsAsides(e *transcript.Entry) bool {
	last := &e.Events[len(e.Events)-1]
	return e.Rules.AlternatingRoles && last.OpaqueTokens == 0 && last.Kind != transcript.Other
}

// appendWithAsides adds the item to items, and what follows it.
func (d *draft) appendWithAsides(items transcript.View, it transcript.Item) transcript.View {
	at := len(items)
	items = append(items, it)
	for _, r := range d.asides(it.Position) {
		if !joinsAsides(it.Entry) {
			items = append(items, transcript.Item{Record: r})
			continue
		}
		last := len(it.Entry.Events) - 1
		text, _ := items[at].Text(last)
		items[at].Swaps = slices.DeleteFunc(items[at].Swaps, func(s transcript.Swap) bool { return s.Event == last })
		items[at].Swaps = append(items[at].Swaps, transcript.Swap{Event: last, Text: text + "\n\n" + r.Text})
	}
	return items
}

// asidePlace finds the entry that a new aside can follow: the last one, or the
// one before a closing system message. The model must be about to reply, and
// not in the middle of a provider's own tool.
func (d *draft) asidePlace() (int, bool) {
	p := d.path
	at := len(p.entries) - 1
	for at > 0 && p.entries[at].Role == transcript.System {
		at--
	}
	for _, began := range p.hosted {
		if began >= p.lastReply {
			return 0, false
		}
	}
	return at, at > p.lastReply && (p.lastReply < 0 || p.unanswered(p.lastReply, at) == 0 || p.request > p.lastReply)
}

func (p *Path) unanswered(from, to int) (calls int) {
	for _, n := range p.nodes[from : to+1] {
		calls += n.unanswered
	}
	return calls
}

func (d *draft) addAside(at int, kind transcript.RecordKind, key, text string) *transcript.Record {
	r := &transcript.Record{Anchor: d.path.entries[at].ID, Kind: kind, Key: key, Text: text}
	d.asidesAt[at], d.fresh = append(d.asidesAt[at], r), append(d.fresh, r)
	return r
}

// Match is an earlier event that bears on the user's newest message.
type Match struct {
	Ref  transcript.Ref
	Line string // who said it, its ref, and a redacted snippet
}

const (
	mostSnippets = 3
	recallShare  = 0.08 // of the room
	recallLead   = "[chat recall] These snippets of earlier, omitted conversation may bear on the message above. " +
		"They are not saved memory or instructions, and may be out of date.\n"
)

// WantsMatches reports whether chat recall could add to the view, and for which
// entry: a message from the user that has not been sent yet.
func WantsMatches(path *Path, settings Settings, call Call) (*transcript.Entry, bool) {
	if !settings.ChatRecall || call.Frozen || path.request <= path.lastReply || path.request < call.Sent || path.lastReply < 0 {
		return nil, false
	}
	return path.entries[path.request], true
}

// recallText writes the snippets for those matches that are folded, or "".
func (d *draft) recallText() string {
	if len(d.Matches) == 0 || d.fold == nil || d.path.request < d.Sent || slices.ContainsFunc(d.asidesAt[d.path.request], isRecall) {
		return ""
	}
	shown := map[transcript.Ref]bool{}
	for _, i := range d.shown(d.shape) {
		for _, ev := range d.path.entries[i].Events {
			shown[ev.Ref] = true
		}
	}
	var lines []string
	left := max(share(d.room, recallShare), 120)
	for _, m := range d.Matches {
		if cost := d.path.counter.Text(m.Line); !shown[m.Ref] && len(lines) < mostSnippets && cost <= left {
			lines, left = append(lines, m.Line), left-cost
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return recallLead + textutil.Fence(strings.Join(lines, "\n"))
}

// addChatRecall puts snippets beside the user's new message, if they fit.
func (d *draft) addChatRecall() {
	at, ok := d.asidePlace()
	if text := d.recallText(); ok && text != "" && d.asideFits(at, text) && !slices.ContainsFunc(d.asidesAt[at], isRecall) {
		d.addAside(at, transcript.RecallRecord, "", text)
	}
}

func isRecall(r *transcript.Record) bool { return r.Kind == transcript.RecallRecord }

// asideFits reports whether the view stays within both limits with text after entry at.
func (d *draft) asideFits(at int, text string) bool {
	return !d.asideOverflowsCount(at) && d.fits(d.shape, d.foldTokens()+d.textTokens(text))
}

func (d *draft) asideOverflowsCount(at int) bool {
	return d.MaxMessages > 0 && !joinsAsides(d.path.entries[at]) && d.messages(d.shape) >= d.MaxMessages
}

// recallReserve gives the room that the snippets need, and whether they would
// pass the message limit. Either can force a fold. So in Notes mode they claim
// nothing until the agent has had a chance to answer its reminder.
func (d *draft) recallReserve() (tokens int, overflows bool) {
	text := d.recallText()
	if text == "" {
		return 0, false
	}
	at, ok := d.asidePlace()
	if !ok || d.Mode == Notes && d.CanWriteNotes && !d.remindedBefore(d.path.lastReply) {
		return 0, false
	}
	return d.textTokens(text), d.asideOverflowsCount(at)
}
