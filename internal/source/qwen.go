package source

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// ownedByQwen is asked before ownedByClaude, since the two share an envelope.
func ownedByQwen(o object) bool {
	return o.has("uuid") && o.has("sessionId") && (o.has("systemPayload") || o.object("message").has("parts"))
}

func readQwen(d *draft, records []record) {
	first := records[slices.IndexFunc(records, func(rec record) bool { return ownedByQwen(rec.fields) })].fields
	d.identify(first.text("sessionId"))
	d.Session.Parent = first.object("forkedFrom").text("sessionId")
	if agent := first.text("agentId"); agent != "" && d.Session.ID != "" {
		d.Session.ID, d.Session.Parent = d.Session.ID+"/agent-"+agent, d.Session.ID
	}
	after := map[string]*node{} // by uuid, the conversation's tip after each record
	for _, rec := range records {
		o := rec.fields
		d.enter(stated(o.text("cwd")))
		update(&d.Session.Branch, stated(o.text("gitBranch")))
		update(&d.Session.Model, o.text("model"))
		tip, rewind := d.tip, o.text("subtype") == "rewind"
		if parent, ok := after[o.text("parentUuid")]; ok || rewind && o.isNull("parentUuid") {
			d.tip = parent
		}
		readQwenRecord(d, rec)
		if id := stated(o.text("uuid")); id != "" {
			after[id] = d.tip
		}
		if !rewind && d.nodes[len(d.nodes)-1].Bookkeeping() {
			d.tip = tip // a note on an old branch does not revive it
		}
	}
}

func readQwenRecord(d *draft, rec record) {
	o := rec.fields
	kind, subtype := o.text("type"), o.text("subtype")
	events := genaiEvents(o.object("message").get("parts"))
	switch {
	case kind == "assistant":
		d.answer(rec, "", events...)
	case kind == "user" && len(events) > 0:
		typed := subtype == "" || subtype == "mid_turn_user_message"
		for i := range events {
			if ev := &events[i]; ev.Kind == transcript.Message && (!typed || strings.HasPrefix(ev.Text, "<qwen:")) {
				ev.Origin = transcript.Injected
			}
		}
		d.say(rec, newEntry(transcript.User, events...))
	case kind == "tool_result" && len(events) > 0:
		e, note := newEntry(transcript.Tool, events...), o.object("toolCallResult")
		for i := range events {
			if id := note.text("callId"); events[i].Kind == transcript.Result && (id == "" || id == events[i].CallID) {
				describeGenaiResult(&events[i], note)
			}
		}
		d.say(rec, e)
	case subtype == "chat_compression":
		var summary string
		if history := o.object("systemPayload").objects("compressedHistory"); len(history) > 0 {
			summary = genaiWhole(transcript.Message, genaiEvents(history[0].get("parts"))).Text
		}
		d.say(rec, compaction(summary, 0))
	default:
		d.keepOther(rec, slices.Contains([]string{"system", "user", "tool_result"}, kind))
	}
}
