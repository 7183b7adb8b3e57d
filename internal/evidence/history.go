package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/client"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/redact"
	"github.com/unelide/unelide/internal/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// History is what some sessions show of what was tried. The zero value is empty.
type History struct {
	commands map[string]*command // by signature
	order    []*command
	others   []fact
	folders  map[string]bool
}

// event is where something stands in the log.
type event struct {
	ref     transcript.Ref
	session string
	time    time.Time
	outcome transcript.Status
}

// fact is an item before it is ranked and cut. All its text is redacted.
type fact struct {
	event
	kind, text, detail string
	count, sessions    int
	context            string // it matches on this too, but less
}

// command is every run of one signature.
type command struct {
	text, why, context         string
	failures, passes, failedIn int
	last, failure, pass        event // the latest of each; last has a known outcome if any has
	fix                        string
	blocked                    bool
}

// blocking marks a failure that lies outside the code, so that trying again won't help.
var blocking = regexp.MustCompile(`(?i)permission denied|not permitted|unauthori[sz]ed|forbidden|authenticat|rate limit|quota|` +
	`could not resolve|network is unreachable|no space left|command not found|protected branch`)

// Add reads one session. Sessions must be added oldest first.
func (h *History) Add(session transcript.Session, entries []*transcript.Entry) {
	if h.commands == nil {
		h.commands, h.folders = map[string]*command{}, map[string]bool{}
	}
	if session.Folder != "" {
		h.folders[session.Folder] = true
	}
	r := reading{
		History: h, session: session, calls: map[transcript.ID]client.Action{}, running: map[string]client.Action{},
		failedAt: map[*command]int{}, seen: map[string]bool{},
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
	calls    map[transcript.ID]client.Action
	running  map[string]client.Action
	failedAt map[*command]int // how many changes had been made by then
	changes  []string
	seen     map[string]bool // a conversation that was both proxied and imported has everything twice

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

func (r *reading) read(e *transcript.Entry, ev *transcript.Event) {
	at := event{ev.Ref, r.session.ID, cmp.Or(e.Time, r.session.Updated), ev.Outcome.State()}
	switch {
	case ev.Origin == transcript.Typed:
		r.endTurn()
		if r.request = redact.Text(client.Words(ev.Text)); r.session.Parent == "" && r.once("user "+r.request) {
			r.others = append(r.others, fact{event: at, kind: Decision, text: r.request, detail: "said by the user"})
		}
	case ev.Kind == transcript.Message && e.Role == transcript.Assistant:
		r.answer = &fact{event: at, kind: Decision, text: redact.Text(ev.Text), detail: "said by the agent", context: r.request}
	case ev.Kind == transcript.Call:
		clean := *ev
		clean.Text = string(redact.JSON([]byte(ev.Text)))
		action := client.Describe(&clean)
		if started, ok := r.running[action.Session]; ok && action.Session != "" {
			action = started
		}
		r.calls[ev.ID], r.answer = action, nil
	case ev.Kind == transcript.Result:
		action, ok := r.calls[ev.Call]
		if id := client.Running(ev.Text); ok && id != "" {
			r.running[id] = action
		} else if ok && action.Class != client.Recall && r.once(ev.CallID+"\x00"+action.Arg+"\x00"+ev.Text) {
			r.result(at, action, ev)
		}
	}
}

func (r *reading) result(at event, action client.Action, ev *transcript.Event) {
	const contextChars = 3_000
	failed := at.outcome == transcript.Failed || at.outcome == transcript.Denied
	if action.Class == client.Shell && action.Session == "" && action.Arg != "" {
		c := r.command(signature(action.Arg, cmp.Or(action.Folder, r.session.Folder)))
		if at.outcome != transcript.Unknown || c.passes+c.failures == 0 {
			c.last = at
		}
		switch {
		case failed:
			output := redact.Text(client.Output(ev.Text))
			if _, again := r.failedAt[c]; !again {
				c.failedIn++
			}
			c.failures, c.failure, r.failedAt[c] = c.failures+1, at, len(r.changes)
			c.text, c.why = r.relative(action.Arg), r.relative(index.Diagnostic(output))
			c.context = textutil.Head(output, contextChars) + "\n" + textutil.Tail(output, contextChars) + "\n" + r.request
			c.blocked = at.outcome == transcript.Denied || blocking.MatchString(c.why)
			c.pass, c.fix = event{}, ""
		case at.outcome == transcript.OK:
			if c.passes++; c.failures > 0 && c.pass.ref == "" {
				c.pass, c.fix = at, r.fix(c)
			}
		}
		if action.Effect && !failed && len(action.Changed) == 0 && !action.Commit {
			r.changes = append(r.changes, "`"+textutil.Clip(r.relative(action.Arg), 60)+"`")
		}
	} else if at.outcome == transcript.Denied {
		r.others = append(r.others, fact{
			event: at, kind: Blocker, text: ev.Tool + " " + r.relative(action.Arg), count: 1,
			detail: index.Diagnostic(redact.Text(client.Output(ev.Text))), context: r.request,
		})
	}
	for _, file := range action.Changed {
		if file = r.relative(file); !failed {
			r.changes, r.lastEdit = append(r.changes, file), at
			if !slices.Contains(r.changed, file) {
				r.changed = append(r.changed, file)
			}
		}
	}
}

func (r *reading) command(signature string) *command {
	c := r.commands[signature]
	if c == nil {
		c = &command{}
		r.commands[signature], r.order = c, append(r.order, c)
	}
	return c
}

// fix says what happened between a command's last failure and its passing. It
// is what came between, which is no proof of what caused it.
func (r *reading) fix(c *command) string {
	since, ok := r.failedAt[c]
	if !ok {
		return "passed in a later session"
	}
	var between []string
	for _, change := range r.changes[since:] {
		if !slices.Contains(between, change) {
			between = append(between, change)
		}
	}
	if len(between) == 0 {
		return "passed on a later run, with no change seen between"
	}
	return "passed after " + strings.Join(between, ", ")
}

func (r *reading) endTurn() {
	if r.answer != nil && r.once("agent "+r.answer.text) {
		r.others = append(r.others, *r.answer)
	}
	if files := strings.Join(r.changed, " "); files != "" && r.once("files "+files+r.request) {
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

// facts gives a command's failure, and what later made it pass.
func (c *command) facts() []fact {
	if c.failures == 0 {
		return nil
	}
	failure := fact{event: c.failure, kind: FailedCommand, text: c.text, detail: c.why, count: c.failures, sessions: c.failedIn, context: c.context}
	if c.blocked {
		failure.kind = Blocker
	}
	if c.pass.ref == "" {
		return []fact{failure}
	}
	return []fact{failure, {event: c.pass, kind: Fix, text: c.text, detail: c.fix}}
}
