package index

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// Journal is what the index needs from a path, read once and already redacted.
// The zero value is ready. It serves one path, which may only grow.
type Journal struct {
	read      int  // how many entries have been read
	step      int  // how many replies have begun
	request   int  // the position in speech of the latest request, plus one
	inReply   bool // the last entry read was the agent's
	speech    []speech
	calls     []call
	lasting   []int // the calls that keep their claim to a row at any age
	withMedia []int // the entries that hold pictures or documents
	planning  []int // the calls that write a plan or a to-do list
	callByID  map[transcript.ID]int
	running   map[string]int  // the call that started each process
	jobs      map[string]*job // by id
	folders   map[string]int  // how many calls ran in each
	mentions  []mentions      // one for each event that has a name
}

// speaker is who the thread attributes words to.
type speaker string

const (
	user    speaker = "user"
	command speaker = "command"
	agent   speaker = "agent"
	client  speaker = "client"
)

// speech is something that the user or the agent said.
type speech struct {
	at      int // entry
	step    int
	ref     transcript.Ref
	speaker speaker
	text    string
	final   bool // the agent said it in a reply without calls

	rule   bool    // it reads like a standing rule
	remark *remark // written on first use
}

// call is a tool call with what is known of its result.
type call struct {
	clients.Action
	at, step   int    // its entry and its reply
	request    int    // Journal.request when it was made
	origin     int    // the position in calls of the one that it polls, or its own
	poll       bool   // it waits on an earlier call's process
	waitsOn    string // the id of the process or agent that it asks about
	job        *job   // the one that it started
	tool       string
	ref        transcript.Ref // of the result, or of the call while there is none
	callRef    transcript.Ref
	outcome    transcript.Outcome
	answered   bool
	chars      int
	media      string   // its pictures and documents, counted in words
	handles    []string // cursors and spill paths, which must be shown whole
	hostHandle string   // the one among handles that the host gave
	output     string   // without the client's envelope
	answer     string   // what the user said in its result
	quoted     *string  // its gist, found on first use
	outline    []string // its command's steps, found on first use
	summed     *verdict // found on first use
	why        string   // its diagnostic, found on first use
	file       string   // the one that it reads or writes, if that is plain
	git        []clients.GitStep
}

// recentCalls is how far back a fold looks, so that its work does not grow with the session.
const recentCalls = 2_000

func (j *Journal) firstRecentCall() int { return max(0, len(j.calls)-recentCalls) }

// hasCursor reports whether the result gave a handle that cannot be found again by looking.
func (c *call) hasCursor() bool {
	return c.hostHandle != "" || slices.ContainsFunc(c.handles, func(h string) bool { return !absolute(h) })
}

// catchUp reads the entries that it has not read yet.
func (j *Journal) catchUp(entries []*transcript.Entry) {
	if j.callByID == nil {
		j.jobs = map[string]*job{}
		j.callByID, j.running, j.folders = map[transcript.ID]int{}, map[string]int{}, map[string]int{}
	}
	for ; j.read < len(entries); j.read++ {
		e := entries[j.read]
		if e.Role == transcript.Assistant && !j.inReply {
			j.step++
		}
		j.inReply = e.Role == transcript.Assistant
		if e.Role == transcript.Tool { // it may answer a call of a kind that we don't read
			j.workGoesOn()
		}
		if slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.HasMedia() }) {
			j.withMedia = append(j.withMedia, j.read)
		}
		if e.Folder != "" && j.folders[e.Folder] == 0 {
			j.folders[e.Folder] = 1 // beyond that, only calls count
		}
		for i := range e.Events {
			switch ev := &e.Events[i]; ev.Kind {
			case transcript.Message:
				if call, result := clients.CallInText(entries, j.read, ev); call != nil {
					j.readCall(call, e.Folder)
					j.readResult(entries, result)
					continue
				}
				j.readMessage(e.Role, ev)
				if e.Role != transcript.Assistant {
					j.endJobs(ev.Ref, true, clients.Endings(ev.Text)...)
				}
			case transcript.Call:
				j.readCall(ev, e.Folder)
			case transcript.Result:
				j.readResult(entries, ev)
			}
		}
	}
}

// say notes something that was said.
func (j *Journal) say(who speaker, ref transcript.Ref, text string) {
	text = strings.TrimSpace(text)
	if text != "" {
		j.speech = append(j.speech, speech{
			at: j.read, step: j.step, ref: ref, speaker: who, text: text, final: who == agent,
			rule: who == user && len(text) <= utf8.UTFMax*shortChars && rule().MatchString(text),
		})
	}
}

// ask notes a request, which the calls that follow it serve.
func (j *Journal) ask(who speaker, ref transcript.Ref, text string) {
	j.say(who, ref, text)
	j.request = len(j.speech)
}

func (j *Journal) readMessage(role transcript.Role, ev *transcript.Event) {
	text, by := redact.Text(ev.Text), inNotice
	switch {
	case role == transcript.Assistant && clients.Acknowledges(text):
	case role == transcript.Assistant:
		j.say(agent, ev.Ref, text)
		by = byAgent
	case ev.Origin == transcript.Typed:
		j.ask(user, ev.Ref, clients.Words(text))
		by = byUser
	case ev.Origin == transcript.Relayed:
		j.say(user, ev.Ref, clients.RelayedWords(role, &transcript.Event{Text: text}))
	case ev.Origin == transcript.Summary: // it may be all that is left of the turns before it
		j.say(client, ev.Ref, "(its summary of the conversation so far)")
	case ev.Origin == transcript.Command:
		text = clients.Words(text)
		j.ask(command, ev.Ref, text)
		by = byUser
	}
	j.noteNames(by, text)
}

// workGoesOn notes that what the agent said in its latest reply was no final answer.
func (j *Journal) workGoesOn() {
	for i := len(j.speech) - 1; i >= 0 && j.speech[i].step == j.step && j.speech[i].speaker == agent; i-- {
		j.speech[i].final = false
	}
}

func (j *Journal) readCall(ev *transcript.Event, clientFolder string) {
	j.workGoesOn()
	clean := *ev
	clean.Text = string(redact.JSON([]byte(ev.Text)))
	c := call{Action: clients.Describe(&clean), at: j.read, step: j.step, request: j.request, tool: ev.Tool, ref: ev.Ref, callRef: ev.Ref}
	c.waitsOn, c.origin = c.Session, len(j.calls)
	if first, ok := j.running[c.Session]; ok && c.Session != "" {
		// Waiting on a process tells how the command that started it ended.
		c.Action, c.tool, c.poll = j.calls[first].Action, j.calls[first].tool, true
		c.origin = j.calls[first].origin
	}
	if absolute(c.Folder) {
		j.folders[c.Folder]++
	} else if clientFolder != "" {
		j.folders[clientFolder]++
	}
	c.file, c.git = c.soleFile(), clients.GitSteps(c.Command)
	if c.Plan != "" || c.Steps != nil {
		j.planning = append(j.planning, len(j.calls))
	}
	j.callByID[ev.ID] = len(j.calls)
	j.calls = append(j.calls, c)
	j.noteNames(inCall, Arguments(clean.Text)...)
}

func (j *Journal) readResult(entries []*transcript.Entry, ev *transcript.Event) {
	text := redact.Text(ev.Text)
	i, ok := j.callByID[ev.Call]
	if !ok {
		i = len(j.calls)
		j.calls = append(j.calls, call{at: j.read, step: j.step, origin: i, tool: "(no call)"})
	}
	c := &j.calls[i]
	c.ref, c.outcome, c.answered, c.media = ev.Ref, ev.Outcome, true, Media(ev)
	c.chars, c.output = textutil.Chars(ev.Text), clients.Output(text)
	if c.poll && c.outcome.Status == transcript.Failed && !c.outcome.HasExit {
		c.outcome = transcript.Outcome{Status: transcript.Unknown} // the wait failed, which says nothing of the command
	}
	j.followJobs(entries, c, ev)
	if c.Class == clients.Recall {
		return // its names are in the log already
	}
	c.handles = clients.Handles(text)
	c.hostHandle = StatedHandle(ev)
	if c.hostHandle != "" && !slices.Contains(c.handles, c.hostHandle) {
		c.handles = append(c.handles, c.hostHandle)
	}
	if c.outcome.Status == transcript.Denied || c.hasCursor() {
		j.lasting = append(j.lasting, i)
	}
	if id := clients.Running(text); id != "" {
		if _, known := j.running[id]; !known || c.Session == "" {
			j.running[id] = i
		}
	}
	for k := range entries[c.at].Events {
		if asked := &entries[c.at].Events[k]; asked.ID == ev.Call {
			c.answer = redact.Text(clients.Answers(asked, ev))
			j.say(user, ev.Ref, c.answer)
		}
	}
	j.noteNames(c.voice(), WithoutHandles(c.output, c.handles))
}

// StatedHandle gives the host's handle for a result, unless it holds a secret:
// redacted, it would no longer be whole.
func StatedHandle(ev *transcript.Event) string {
	if redact.Text(ev.Handle) != ev.Handle {
		return ""
	}
	return ev.Handle
}

// WithoutHandles takes handles out of text that will be cut up, since part of
// one would mislead.
func WithoutHandles(text string, handles []string) string {
	for _, handle := range handles {
		text = strings.ReplaceAll(text, handle, " ")
	}
	return text
}

// Arguments gives the strings in a call's arguments, or the whole input of a
// free-form tool.
func Arguments(text string) []string {
	if !gjson.Valid(text) {
		return []string{text}
	}
	var values []string
	var walk func(_, v gjson.Result) bool
	walk = func(_, v gjson.Result) bool {
		switch v.Type {
		case gjson.String:
			values = append(values, v.Str)
		case gjson.JSON:
			v.ForEach(walk)
		}
		return true
	}
	walk(gjson.Result{}, gjson.Parse(text))
	return values
}
