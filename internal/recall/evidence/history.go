package evidence

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// History is what some sessions show of what was tried. The zero value is empty.
// It is not safe for concurrent use.
type History struct {
	commands map[string]*command // by signature
	order    []*command
	causes   map[string]*cause
	others   []fact
	folders  map[string]bool
	seen     map[string]bool // what was read, as a fork copies it and an import may repeat the proxy
	index    *wordIndex      // built by the first request after a change
}

// event is where something stands in the log.
type event struct {
	ref     transcript.Ref
	session string
	time    time.Time
	outcome transcript.Status
}

func (e event) failed() bool { return e.outcome == transcript.Failed || e.outcome == transcript.Denied }

// fact is an item before it is ranked and cut. All its text is redacted.
type fact struct {
	event
	kind, text, detail string
	passedSince        bool // and no fix beside it says so
	count              int
	cause              *cause // of a command's failure
	context            string // it matches on this too, but less
}

// directive is a line that an agent writes for its client's interface.
var directive = textutil.Pattern(`(?m)^::[\w-]+\{.*\}$`)

// Add reads one session. Sessions must be added oldest first.
func (h *History) Add(session transcript.Session, entries []*transcript.Entry) {
	if h.commands == nil {
		h.commands, h.folders, h.seen = map[string]*command{}, map[string]bool{}, map[string]bool{}
		h.causes = map[string]*cause{}
	}
	h.index = nil
	if session.Folder != "" {
		h.folders[session.Folder] = true
	}
	r := reading{
		History: h, session: session, calls: map[transcript.ID]*transcript.Event{}, running: map[string]*transcript.Event{},
		failedAt: map[*command]int{},
	}
	for _, e := range entries {
		for i := range e.Events {
			r.read(e, &e.Events[i])
		}
	}
	r.endTurn()
}

// reading is the state of reading one session.
type reading struct {
	*History
	session  transcript.Session
	calls    map[transcript.ID]*transcript.Event
	running  map[string]*transcript.Event
	failedAt map[*command]int // how many changes had been made by then
	changes  []string
	lately   []*command // the last few that ran

	request  string
	answer   *fact
	changed  []string
	lastEdit event
}

func (r *reading) once(key string) bool {
	first := !r.seen[key]
	r.seen[key] = true
	return first
}

// resultKey is the same for copies of one result. A short call id may be a
// counter, which tells nothing outside its session.
func (r *reading) resultKey(call, result *transcript.Event) string {
	const uniqueIDChars = 16
	if len(result.CallID) >= uniqueIDChars {
		return result.CallID + "\x00" + textutil.Head(call.Text, 200)
	}
	return strings.Join([]string{r.session.ID, result.CallID, call.Text, result.Text}, "\x00")
}

func (r *reading) read(e *transcript.Entry, ev *transcript.Event) {
	at := event{ev.Ref, r.session.ID, cmp.Or(e.Time, r.session.Updated), ev.Outcome.State()}
	switch {
	case ev.Origin == transcript.Typed:
		r.endTurn()
		r.request = redact.Text(withoutOurText(clients.Words(ev.Text)))
		if r.session.Parent == "" && saysSomething(r.request) && r.once(r.session.ID+" user "+r.request) {
			r.others = append(r.others, fact{event: at, kind: Decision, text: r.request, detail: "said by the user"})
		}
	case ev.Kind == transcript.Message && e.Role == transcript.Assistant:
		r.answer = &fact{event: at, kind: Decision, text: ev.Text, detail: "said by the agent", context: r.request}
	case ev.Kind == transcript.Call:
		r.calls[ev.ID], r.answer = ev, nil
		if len(r.running) > 0 {
			r.calls[ev.ID] = cmp.Or(r.running[clients.Describe(ev).Session], ev)
		}
	case ev.Kind == transcript.Result && r.calls[ev.Call] != nil:
		call := r.calls[ev.Call]
		if id := clients.Running(ev.Text); id != "" {
			r.running[id] = call
		} else if tells(call, at.outcome) && r.once(r.resultKey(call, ev)) {
			r.result(at, *call, ev)
		}
	}
}

// tells reports whether a call can be evidence. Most are not, and redacting them is dear.
func tells(call *transcript.Event, outcome transcript.Status) bool {
	switch clients.ClassOf(call.Tool) {
	case clients.Recall:
		return false
	case clients.Read, clients.Search, clients.Plan, clients.Agent, clients.Web:
		return outcome == transcript.Denied
	}
	return true
}

func (r *reading) result(at event, call transcript.Event, ev *transcript.Event) {
	action := clients.Describe(&call)
	if action.Class != clients.Edit {
		call.Text = string(redact.JSON([]byte(call.Text)))
		action = clients.Describe(&call)
	}
	switch {
	case action.Class == clients.Shell && action.Session == "" && action.Arg != "":
		r.ran(at, action, clients.Output(ev.Text))
	case at.outcome == transcript.Denied:
		r.others = append(r.others, fact{
			event: at, kind: Blocker, text: ev.Tool + " " + r.relative(redact.Text(action.Arg)), count: 1,
			detail: index.Diagnostic(redact.Text(clients.Output(ev.Text))), context: r.request,
		})
	}
	for _, file := range action.Changed {
		file = r.relative(redact.Text(file))
		if !at.failed() && !temporary().MatchString(file) {
			r.changes, r.lastEdit = append(r.changes, file), at
			if !slices.Contains(r.changed, file) {
				r.changed = append(r.changed, file)
			}
		}
	}
}

func (r *reading) endTurn() {
	if r.answer != nil && r.once(r.session.ID+" agent "+r.answer.text) {
		r.answer.text = directive().ReplaceAllString(redact.Text(withoutOurText(r.answer.text)), "")
		r.others = append(r.others, *r.answer)
	}
	if files := strings.Join(r.changed, " "); files != "" && r.once(r.session.ID+" files "+files+r.request) {
		r.others = append(r.others, fact{
			event: r.lastEdit, kind: FilesChanged, text: files, context: r.request,
			detail: "for: " + textutil.Clip(textutil.OneLine(r.request), 80),
		})
	}
	r.answer, r.changed = nil, nil
}

func (r *reading) relative(text string) string {
	if len(r.session.Folder) < 2 {
		return text
	}
	return strings.ReplaceAll(text, r.session.Folder+"/", "")
}
