package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var (
	openHandsBookkeeping = []string{
		"CondensationRequest", "CondensationSummaryEvent", "ConversationErrorEvent", "ConversationStateUpdateEvent",
		"HookExecutionEvent", "LLMCompletionLogEvent", "PauseEvent", "TokenEvent",
	}
	conversationID = textutil.Pattern(`^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)
)

func ownedByOpenHands(o object) bool {
	return o.has("source") && (isClassicEvent(o) || o.has("id") && o.has("timestamp") && strings.HasSuffix(o.text("kind"), "Event"))
}

type openHandsReader struct {
	*draft
	lengths map[string]int    // of the path after each event, by its id
	calls   map[string]string // the call id of each classic action, by its id
}

func readOpenHands(d *draft, records []record) {
	r := openHandsReader{d, map[string]int{}, map[string]string{}}
	for _, rec := range records {
		o := rec.fields
		switch {
		case isClassicEvent(o):
			r.readClassic(rec)
		case o.has("agent") && !o.has("source"): // base_state.json
			update(&d.Session.Model, o.object("agent").object("llm").text("model"))
			update(&d.Session.Folder, o.object("workspace").text("working_dir"))
			d.keep(rec)
		default:
			r.readEvent(rec)
		}
		r.lengths[string(o.get("id"))] = d.tip.length()
	}
	// Other folders' names may repeat. The first event does not: it has a time.
	if name := filepath.Base(d.name); conversationID().MatchString(name) {
		d.Session.ID = name
	} else if i := slices.IndexFunc(d.nodes, func(n *node) bool { return !n.Time.IsZero() }); i >= 0 {
		d.Session.ID = transcript.ID(d.nodes[i].Digest[:]).String()
	}
}

// readEvent reads one of the SDK's events.
func (r openHandsReader) readEvent(rec record) {
	o := rec.fields
	id := o.text("tool_call_id")
	var s step
	switch kind := o.text("kind"); kind {
	case "SystemPromptEvent":
		r.sayContent(rec, transcript.System, "", o.object("system_prompt").get("text"))
	case "MessageEvent":
		r.readMessage(rec, o.object("llm_message"))
	case "ActionEvent":
		s.text(transcript.Thinking, o.text("reasoning_content"))
		s.text(transcript.Message, o.content("thought"))
		arguments := o.get("action")
		if call := o.object("tool_call"); call.has("arguments") {
			arguments = call.get("arguments")
		}
		s.call(o.text("tool_name"), id, arguments)
		r.answer(rec, o.text("llm_response_id"), s...)
	case "ObservationEvent":
		seen := o.object("observation")
		r.enter(seen.object("metadata").text("working_dir"))
		content := seen.get("content")
		if !seen.has("content") {
			content = seen.get("output")
		}
		result := r.sayResult(rec, id, content)
		result.Outcome = openHandsOutcome(seen, flagOutcome(seen, "is_error", transcript.Failed, transcript.OK))
		result.DisplayChars = displayChars(seen.get("old_content")) + displayChars(seen.get("new_content"))
	case "AgentErrorEvent":
		r.sayResult(rec, id, o.get("error")).Outcome.Status = transcript.Failed
	case "UserRejectObservation":
		r.sayResult(rec, id, o.get("rejection_reason")).Outcome.Status = transcript.Denied
	case "Condensation":
		r.condense(rec, o)
	default:
		r.keepOther(rec, slices.Contains(openHandsBookkeeping, kind))
	}
}

func (r openHandsReader) readMessage(rec record, m object) {
	switch {
	case m.text("role") == "assistant":
		var s step
		s.text(transcript.Thinking, m.text("reasoning_content"))
		s.text(transcript.Message, m.content("content"))
		r.answer(rec, rec.fields.text("llm_response_id"), s...)
	case rec.fields.text("source") == "user":
		r.sayContent(rec, transcript.User, "", m.get("content"))
	default:
		r.sayContent(rec, transcript.User, transcript.Injected, m.get("content"))
	}
}

// openHandsOutcome prefers an exit code to flag. A command that is still running has -1.
func openHandsOutcome(o object, flag transcript.Outcome) transcript.Outcome {
	outcome := exitOutcome(o.object("metadata"), "exit_code", flag)
	outcome = exitOutcome(o, "exit_code", outcome)
	switch {
	case outcome.Exit != -1:
		return outcome
	case flag.Status == transcript.Failed:
		return flag
	}
	return transcript.Outcome{Status: transcript.Unknown}
}

// condense adds a compaction, which keeps what follows the last event that it forgets.
func (r openHandsReader) condense(rec record, o object) {
	dropped := r.lengths[string(o.get("forgotten_events_end_id"))]
	for _, id := range rawjson.AsArray(o.get("forgotten_event_ids")) {
		dropped = max(dropped, r.lengths[string(id)])
	}
	r.say(rec, compaction(o.text("summary"), r.tip.length()-cmp.Or(dropped, r.tip.length())))
}
