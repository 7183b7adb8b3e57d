package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

// A standing item is something said once that holds until a later item with its
// key replaces it. The end of a mode is an item too, and replaces the mode.
type standing struct {
	at, event int // its entry, and its event there
	from, to  int // its bytes in the event's text
	class     class
	authority authority
	key       string
	label     string // what it is, in our words
	name      string // which one it is, in the conversation's
}

// class says what an item is, as far as a fold cares.
type class int

const (
	setting   class = iota // a mode or permission, or what a message tells the provider itself
	request                // the user's words
	directive              // an instruction file, or a system message
	material               // a skill, a plan, an attachment or a file that a request names
	context                // the environment, a list of what is available, or what we don't know
	hearsay                // what we don't know, where a tool may have written it
)

// authority is the trust that an item's place gives it. None replaces an item
// with more, or a web page could lift a mode by imitating the notice.
type authority int

const (
	ofTool authority = iota
	ofUser
	ofSystem
)

// ledger lists a path's standing items. It reads each entry once, at the first
// fold after it came, and goes by text and not by anything that was stored beside it.
type ledger struct {
	read   int // entries
	items  []standing
	wanted map[string]int // by key: where the item was last asked for again
	resent []int          // the entries that the client keeps up to date in each request
	task

	skillFile string // the skill that the agent read last
	skill     string // the next message is the body of this skill or command
	launched  bool   // of a skill, for certain
}

func (l *ledger) catchUp(p *Path) {
	if l.wanted == nil {
		l.wanted = map[string]int{}
	}
	for ; l.read < len(p.entries); l.read++ {
		e := p.entries[l.read]
		for n, s := range e.Settings {
			l.items = append(l.items, standing{
				at: l.read, event: s.Event, class: setting, authority: ofSystem, label: "tool or setting", name: s.Name,
				key: cmp.Or(s.Key, e.ID.String()+strconv.Itoa(n)),
			})
		}
		if e.Role == transcript.Assistant {
			l.skill, l.launched = "", false
			l.readReply(p, e)
			continue
		}
		for j := range e.Events {
			if !e.Events[j].Purged && !e.Expires {
				l.readEvent(p, e, j)
			}
		}
		l.readRequest(e)
	}
}

func (l *ledger) readEvent(p *Path, e *transcript.Entry, j int) {
	ev := &e.Events[j]
	switch {
	case ev.Kind == transcript.Result:
		l.readResult(p, e, j)
	case ev.Origin == transcript.Summary:
		// A transcript still has the turns that the client summed up. A request does not.
		if !e.Compacts {
			l.add(e, j, directive, clients.Notice{To: len(ev.Text), Label: "the client's summary", Key: "summary"})
		}
	case ev.Kind == transcript.Other:
		if !e.Compacts && ev.CallID == "" && len(e.Settings) == 0 && (e.Role == transcript.System || e.Role == transcript.User && ev.Text != "") {
			l.note(e, j, clients.Notice{To: len(ev.Text)})
		}
	case ev.Kind == transcript.Message:
		l.readMessage(p, e, j)
	}
}

func (l *ledger) readMessage(p *Path, e *transcript.Entry, j int) {
	ev := &e.Events[j]
	notices := clients.MessageNotices(e.Role, ev)
	unknown := len(notices) > 0 && notices[0].Hold == clients.Unrecognised && !strings.HasPrefix(ev.Text, "<system")
	switch {
	case ev.Origin == transcript.Command:
		if words := clients.Words(ev.Text); strings.HasPrefix(words, "/") {
			l.skill, _, _ = strings.Cut(words, " ")
			l.launched, l.command = false, standing{at: l.read, event: j, to: len(ev.Text)}
		}
	case l.skill != "" && e.Role == transcript.User && ev.Origin == transcript.Injected && (unknown || len(notices) > 0 && notices[0].Hold == clients.Skill):
		if !l.launched {
			l.commandIsRequest(e)
		}
		notices, l.skill = []clients.Notice{clients.SkillBody(l.skill, ev)}, ""
	case ev.Origin == transcript.Typed:
		l.skill = ""
	case l.read+1 == p.examples:
		l.asked = nil // nobody asked for those
	}
	for _, n := range notices {
		l.note(e, j, n)
	}
}

func (l *ledger) readResult(p *Path, e *transcript.Entry, j int) {
	ev := &e.Events[j]
	call := p.callOf(ev)
	if name := clients.LaunchedSkill(ev); name != "" {
		l.skill, l.launched = name, true
	}
	if clients.BeginsFork(ev) { // the next message is a task of its own, whatever the parent was doing
		l.add(e, j, context, clients.Notice{To: len(ev.Text), Label: "notice", Imitable: true})
		l.asked = nil
	}
	for _, n := range clients.ResultNotices(call, ev) {
		l.note(e, j, n)
		// Some clients repeat a plan in their approval, and the others leave it in the call.
		if n.Hold == clients.ApprovedPlan && call != nil && !strings.Contains(ev.Text, strings.TrimSpace(clients.Describe(call).Plan)) {
			item := &l.items[len(l.items)-1]
			item.at, item.from, item.to = p.places[call.ID], 0, len(call.Text)
			item.event = slices.IndexFunc(p.entries[item.at].Events, func(other transcript.Event) bool { return other.ID == call.ID })
		}
	}
	if call != nil {
		l.readTaskFile(e, j, call)
	}
}

// note lists a notice of the entry that is being read, if it is standing.
func (l *ledger) note(e *transcript.Entry, j int, n clients.Notice) {
	switch n.Hold {
	case clients.Passing:
	case clients.Resent:
		l.resent = append(l.resent, l.read)
	case clients.Reuse:
		l.wanted[n.Key] = l.read
	case clients.Mode:
		l.add(e, j, setting, n)
	case clients.Instructions:
		l.add(e, j, directive, n)
	case clients.Context:
		l.add(e, j, context, n)
	case clients.Skill, clients.ApprovedPlan:
		if n.Label == clients.SkillFileLabel {
			l.skillFile = n.Name
		}
		l.add(e, j, material, n)
	case clients.Attachment:
		n.Key = ownKey(e, j, n.From)
		l.add(e, j, material, n)
	case clients.UserWords:
		n.Key = ownKey(e, j, n.From)
		l.add(e, j, request, n)
		l.ask(e.Events[j].Text[n.From:n.To], l.midWork && !clients.EndsTask(e.Events[j].Tool), false)
	case clients.Unrecognised:
		c := context
		n.Label = "notice"
		if e.Role == transcript.System {
			c, n.Label = directive, "system message"
		} else if n.Imitable {
			c = hearsay
		}
		l.add(e, j, c, n)
	}
}

// ownKey is a key that nothing replaces.
func ownKey(e *transcript.Entry, j, from int) string {
	return e.Events[j].ID.String() + strconv.Itoa(from)
}

func (l *ledger) add(e *transcript.Entry, j int, c class, n clients.Notice) {
	item := standing{
		at: l.read, event: j, from: n.From, to: n.To, class: c, authority: ofUser, label: n.Label, name: n.Name,
		key: cmp.Or(n.Key, e.Events[j].Text[n.From:n.To], ownKey(e, j, 0)),
	}
	if e.Role == transcript.System {
		item.authority = ofSystem
	} else if n.Imitable {
		item.authority = ofTool
	}
	l.items = append(l.items, item)
}

// inForce gives the items that nothing has replaced, the oldest first. It leaves
// out one that only repeats what the head, which stays in view, already says.
func (l *ledger) inForce(p *Path, head int) (items []standing) {
	byKey := map[string][]int{} // the items in force, each with less authority than the last
	for n, item := range l.items {
		if item.class != request && p.isRewritten(item.at, item.event) {
			continue // the client has taken it back
		}
		held := byKey[item.key]
		if len(held) == 1 && l.items[held[0]].at < head && item.to > item.from && p.textOf(l.items[held[0]]) == p.textOf(item) &&
			l.items[held[0]].authority >= item.authority {
			continue
		}
		for len(held) > 0 && l.items[held[len(held)-1]].authority <= item.authority {
			held = held[:len(held)-1]
		}
		byKey[item.key] = append(held, n)
	}
	for n, item := range l.items {
		for _, held := range byKey[item.key] {
			if held == n {
				items = append(items, item)
			}
		}
	}
	return items
}

func (p *Path) textOf(item standing) string {
	return p.entries[item.at].Events[item.event].Text[item.from:item.to]
}
