package clients

import "github.com/unelide/unelide/internal/transcript"

// Tracker annotates the entries of one conversation. The zero value is ready.
type Tracker struct {
	open      map[string][]waiting // by call id, oldest reply first
	reply     int                  // counts replies
	calls     int                  // and calls
	lastReply *transcript.Entry
	replying  bool // the last conversation entry was the assistant's
	launching int  // skills that were launched since the last reply, whose bodies are still to come
}

// waiting holds the unanswered calls of one reply that share a call id.
type waiting struct {
	reply int
	calls []openCall
}

type openCall struct {
	id    transcript.ID
	tool  string
	place int // among all calls
}

// Annotate pairs the entry's results with their calls, settles their outcomes
// and gives its messages an origin. Call it on each sealed entry in order.
func (t *Tracker) Annotate(e *transcript.Entry) {
	if e.Bookkeeping() {
		return
	}
	t.countReply(e)
	for i := range e.Events {
		switch ev := &e.Events[i]; ev.Kind {
		case transcript.Call:
			t.push(ev)
		case transcript.Result:
			t.pair(ev)
			ev.Outcome = settle(ev, e.Rules)
		case transcript.Message:
			if ev.Origin == "" {
				ev.Origin = origin(e.Role, ev.Text)
				if ev.HasMedia() && e.Events[0].Text == toolMediaLead {
					ev.Origin = transcript.Injected
				}
			}
		case transcript.Thinking, transcript.Other:
		}
		ev := &e.Events[i]
		if t.isSkillBody(e, ev) && ev.Origin == transcript.Typed {
			ev.Origin = transcript.Injected
		}
		if relays(e.Role, ev) {
			ev.Origin = transcript.Relayed
		}
	}
}

// isSkillBody follows the skills that are launched. The body of one comes as the
// next plain text in the user's role, with nothing to tell it from a request.
func (t *Tracker) isSkillBody(e *transcript.Entry, ev *transcript.Event) bool {
	switch {
	case e.Role == transcript.Assistant:
		t.launching = 0
	case ev.Kind == transcript.Result && LaunchedSkill(ev) != "":
		t.launching++
	case t.launching > 0 && ev.Kind == transcript.Message && e.Role == transcript.User && strip(ev.Text) != "":
		t.launching--
		return true
	}
	return false
}

func (t *Tracker) countReply(e *transcript.Entry) {
	if e.Role == transcript.Assistant {
		if !e.Continues(t.lastReply, t.replying) {
			t.reply++
		}
		t.lastReply = e
	}
	t.replying = e.Role == transcript.Assistant
}

func (t *Tracker) push(call *transcript.Event) {
	if t.open == nil {
		t.open = map[string][]waiting{}
	}
	replies := t.open[call.CallID]
	if len(replies) == 0 || replies[len(replies)-1].reply != t.reply {
		replies = append(replies, waiting{reply: t.reply})
	}
	last := &replies[len(replies)-1]
	last.calls = append(last.calls, openCall{call.ID, call.Tool, t.calls})
	t.calls++
	t.open[call.CallID] = replies
}

func (t *Tracker) pair(result *transcript.Event) {
	id := t.answeredID(result)
	replies := t.open[id]
	if len(replies) == 0 {
		result.Call = transcript.ID{}
		return
	}
	last := &replies[len(replies)-1]
	result.Call, result.Tool = last.calls[0].id, last.calls[0].tool
	last.calls = last.calls[1:]
	switch {
	case len(last.calls) > 0:
	case len(replies) > 1:
		t.open[id] = replies[:len(replies)-1]
	default:
		delete(t.open, id)
	}
}

// MayAnswer reports whether an event could be the result of a call. Where ids are
// optional, the tool's name stands for a missing one, and then only the tools must agree.
func MayAnswer(ev, call *transcript.Event) bool {
	return ev.Kind == transcript.Result &&
		(ev.CallID == call.CallID || ev.Tool != "" && ev.Tool == call.Tool && (ev.CallID == ev.Tool || call.CallID == call.Tool))
}

// answeredID gives the id of the open call that a result answers: its own, or else
// that of the latest reply's first call that it [MayAnswer].
func (t *Tracker) answeredID(result *transcript.Event) string {
	found, first := result.CallID, t.calls
	if result.Tool == "" || len(t.open[found]) > 0 {
		return found
	}
	for id, replies := range t.open {
		last := replies[len(replies)-1]
		if call := last.calls[0]; last.reply == t.reply && call.place < first && MayAnswer(result, &transcript.Event{CallID: id, Tool: call.tool}) {
			found, first = id, call.place
		}
	}
	return found
}

// Replay takes note of an entry that is already annotated, and leaves it as it is.
func (t *Tracker) Replay(e *transcript.Entry) {
	t.countReply(e)
	for _, ev := range e.Events {
		switch ev.Kind {
		case transcript.Call:
			t.push(&ev)
		case transcript.Result:
			t.pair(&ev)
		}
		t.isSkillBody(e, &ev)
	}
}
