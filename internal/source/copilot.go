package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
)

// copilotBookkeeping lists families of events, by what comes before the dot.
var copilotBookkeeping = []string{"abort", "assistant", "hook", "permission", "session", "skill", "subagent", "system", "tool"}

func ownedByCopilot(o object) bool {
	switch o.text("type") {
	case "session.start":
		return o.object("data").has("sessionId")
	case "user.message", "assistant.message":
		return o.has("data") && o.has("id")
	}
	return false
}

// copilotReader reads one conversation: a session's own, or a sub-agent's.
type copilotReader struct {
	*draft
	requested map[string]bool // call ids
}

func readCopilot(d *draft, records []record) {
	var id string
	if i := slices.IndexFunc(records, func(rec record) bool { return rec.fields.text("type") == "session.start" }); i >= 0 {
		id = records[i].fields.object("data").text("sessionId")
	}
	d.identify(id)
	readers := map[string]copilotReader{"": {d, map[string]bool{}}}
	starter := map[string]*draft{} // by call id, the conversation that made the call
	for _, rec := range records {
		data := rec.fields.object("data")
		agent := cmp.Or(rec.fields.text("agentId"), data.text("parentToolCallId"))
		r, ok := readers[agent]
		if !ok {
			r = copilotReader{d.subagent(), map[string]bool{}}
			parent := cmp.Or(starter[agent], d)
			if s := &r.Session; d.Session.ID != "" {
				s.ID, s.Parent = d.Session.ID+"/agent-"+agent, parent.Session.ID
			}
			r.Session.Repo, r.Session.Branch, r.Session.Revision = d.Session.Repo, d.Session.Branch, d.Session.Revision
			r.enter(d.folder)
			readers[agent] = r
		}
		if rec.fields.text("type") == "tool.execution_start" {
			starter[data.text("toolCallId")] = r.draft
		}
		r.read(rec, data)
	}
}

func (r copilotReader) read(rec record, data object) {
	switch kind := rec.fields.text("type"); {
	case kind == "user.message":
		var origin transcript.Origin
		// A sub-agent's task has its parent as the source.
		if source := data.text("source"); source != "" && source != "user" && !strings.HasPrefix(source, "agent-") {
			origin = transcript.Injected
		}
		r.say(rec, userText(origin, cmp.Or(data.text("content"), data.text("transformedContent"))))
	case kind == "system.message":
		r.say(rec, newEntry(transcript.System, transcript.Event{Kind: transcript.Message, Text: data.text("content")}))
	case kind == "system.notification":
		r.say(rec, userText(transcript.Injected, data.text("content")))
	case kind == "assistant.message":
		update(&r.Session.Model, stated(data.text("model")))
		events := appendText(nil, transcript.Thinking, data.text("reasoningText"))
		events = appendText(events, transcript.Message, data.text("content"))
		for _, call := range data.objects("toolRequests") {
			r.requested[call.text("toolCallId")] = true
			events = append(events, callEvent(call.text("toolCallId"), call.text("name"), call.get("arguments")))
		}
		r.answer(rec, "", events...)
	case kind == "tool.execution_start" && !r.requested[data.text("toolCallId")]:
		r.answer(rec, "", callEvent(data.text("toolCallId"), data.text("toolName"), data.get("arguments")))
	case kind == "tool.user_requested":
		r.requested[data.text("toolCallId")] = true
		r.say(rec, userText(transcript.Command, "$ "+data.object("arguments").text("command")))
	case kind == "tool.execution_complete" && data.flag("isUserRequested"):
		r.say(rec, userText(transcript.Injected, copilotResult(data).Text))
	case kind == "tool.execution_complete":
		r.say(rec, newEntry(transcript.Tool, copilotResult(data)))
	case kind == "session.compaction_complete" && string(data.get("success")) != "false":
		r.say(rec, compaction(data.text("summaryContent"), 0))
	default:
		r.readSettings(kind, data)
		family, _, _ := strings.Cut(kind, ".")
		r.keepOther(rec, slices.Contains(copilotBookkeeping, family))
	}
}

func (r copilotReader) readSettings(kind string, data object) {
	s, context := &r.Session, data.object("context")
	switch kind {
	case "session.model_change":
		update(&s.Model, stated(data.text("newModel")))
		return
	case "session.context_changed":
		context = data
	case "session.start", "session.resume":
	default:
		return
	}
	r.enter(stated(context.text("cwd")))
	repo := stated(context.text("gitRoot"))
	host := stated(context.text("repositoryHost"))
	if kind := context.text("hostType"); host == "" && (kind == "" || kind == "github") {
		host = "github.com"
	}
	update(&repo, gitrepo.NormaliseRemote(host+":"+stated(context.text("repository"))))
	// A branch belongs to the repository in which the session started.
	s.Repo = cmp.Or(s.Repo, repo)
	if s.Repo == repo {
		update(&s.Branch, stated(context.text("branch")))
		s.Revision = cmp.Or(s.Revision, stated(context.text("headCommit")))
	}
}

func copilotResult(data object) transcript.Event {
	result, fault := data.object("result"), data.object("error")
	event := transcript.Event{
		Kind: transcript.Result, CallID: data.text("toolCallId"),
		Text:         cmp.Or(result.content("content"), fault.text("message"), data.text("error")),
		Outcome:      flagOutcome(data, "success", transcript.OK, transcript.Failed),
		DisplayChars: displayChars(result.get("detailedContent")),
	}
	if code := fault.text("code"); code == "denied" || code == "rejected" {
		event.Outcome.Status = transcript.Denied
	}
	return event
}
