package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

var (
	classicBookkeeping = []string{"agent_state_changed", "change_agent_state", "condensation_request", "null", "recall"}
	// classicTools names the tools behind actions that came without a model's call.
	classicTools = map[string]string{"run": "execute_bash", "run_ipython": "execute_ipython_cell"}
)

// readClassic reads an action or an observation.
func (r openHandsReader) readClassic(rec record) {
	o := rec.fields
	action, args := o.text("action"), o.object("args")
	switch agent := o.text("source") == "agent"; {
	case action == "":
		r.readObservation(rec)
	case action == "system":
		r.sayContent(rec, transcript.System, "", args.get("content"))
	case action == "condensation":
		r.condense(rec, args)
	case action == "message" && agent:
		var s step
		s.text(transcript.Message, args.text("content"))
		r.answer(rec, "", s...)
	case action == "message":
		e := userText("", args.text("content"))
		e.Events[0].Images = len(rawjson.AsArray(args.get("image_urls")))
		if o.text("source") != "user" {
			setOrigin(e, transcript.Injected)
		}
		r.say(rec, e)
	case agent && !slices.Contains(classicBookkeeping, action):
		r.readAction(rec)
	case action == "run" && o.text("source") == "user":
		r.say(rec, userText(transcript.Command, "$ "+args.text("command")))
	default:
		r.keep(rec)
	}
}

// readAction prefers the call as the model made it to the client's reading of it.
func (r openHandsReader) readAction(rec record) {
	o := rec.fields
	action, event, meta := o.text("action"), string(o.get("id")), o.object("tool_call_metadata")
	id, response := cmp.Or(meta.text("tool_call_id"), event), meta.object("model_response")
	var s, made step
	for _, choice := range response.objects("choices") {
		made.toolCalls(choice.object("message"))
	}
	s.text(transcript.Message, o.object("args").text("thought"))
	if i := slices.Index(made.calls(), id); i >= 0 {
		s = append(s, made[i])
	} else {
		s.call(cmp.Or(meta.text("function_name"), classicTools[action], action), id, o.get("args"))
	}
	r.calls[event] = id
	update(&r.Session.Model, response.text("model"))
	r.answer(rec, response.text("id"), s...)
}

func (r openHandsReader) readObservation(rec record) {
	o := rec.fields
	kind, extras := o.text("observation"), o.object("extras")
	r.enter(extras.object("metadata").text("working_dir"))
	id, called := r.calls[string(o.get("cause"))]
	if slices.Contains(classicBookkeeping, kind) {
		r.keep(rec)
		return
	}
	if !called {
		r.sayContent(rec, transcript.User, transcript.Injected, o.get("content"))
		return
	}
	result := r.sayResult(rec, id, o.get("content"))
	onFile := kind == "read" || kind == "write" || kind == "edit"
	switch {
	case kind == "user_rejected":
		result.Outcome.Status = transcript.Denied
	case kind == "error", extras.flag("error"), onFile && strings.HasPrefix(result.Text, "ERROR:\n"):
		result.Outcome.Status = transcript.Failed
	case onFile:
		result.Outcome.Status = transcript.OK
	}
	result.Outcome = openHandsOutcome(extras, result.Outcome)
	for _, key := range []string{"old_content", "new_content", "diff"} {
		result.DisplayChars += displayChars(extras.get(key))
	}
}

func isClassicEvent(o object) bool {
	_, numbered := o.number("id")
	return numbered && !rawjson.IsString(o.get("id")) && o.has("source") && (o.text("action") != "" && o.has("args") || o.text("observation") != "")
}
