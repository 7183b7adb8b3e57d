package source

import (
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
)

func ownedBySWEAgent(o object) bool {
	return o.has("trajectory") && o.has("history") ||
		o.has("role") && o.has("agent") && (o.has("message_type") || o.has("thought") && o.has("action"))
}

// readSWEAgent reads the history, which is what the model saw. The trajectory
// repeats it, and stays in the bookkeeping.
func readSWEAgent(d *draft, records []record) {
	var open []string // the ids of the calls that await a result
	asked := false
	for _, rec := range records {
		o := rec.fields
		switch role := o.text("role"); {
		case role == "system":
			d.sayContent(rec, transcript.System, "", o.get("content"))
		case o.flag("is_demo"): // its calls never ran
			d.sayContent(rec, transcript.User, transcript.Injected, o.get("content"))
		case role == "assistant":
			s := sweStep(o)
			open = s.calls()
			d.answer(rec, "", s...)
		case (role == "user" || role == "tool") && len(open) > 0:
			d.sayResult(rec, open[0], o.get("content"))
			open = open[1:]
		case role == "user" && !asked:
			d.sayContent(rec, transcript.User, transcript.Typed, o.get("content"))
			asked = true
		case role == "user" || role == "tool":
			d.sayContent(rec, transcript.User, transcript.Injected, o.get("content"))
		default:
			readSWESettings(d, o)
			d.keepOther(rec, o.has("trajectory"))
		}
	}
	d.nameTask("")
}

func sweStep(o object) (s step) {
	action := strings.TrimSpace(o.text("action"))
	if len(rawjson.AsArray(o.get("tool_calls"))) > 0 || action == "" {
		s.text(transcript.Message, o.content("content"))
		s.toolCalls(o)
		return s
	}
	s.text(transcript.Message, o.text("thought"))
	s.command(action)
	return s
}

func readSWESettings(d *draft, o object) {
	if steps := rawjson.AsArray(o.get("trajectory")); len(steps) > 0 {
		d.enter(parseObject(steps[0]).embedded("state").text("working_dir"))
	}
	config := o.embedded("replay_config")
	update(&d.Session.Model, config.object("agent").object("model").text("name"))
	if commit := config.object("env").object("repo").text("base_commit"); commit != "HEAD" {
		update(&d.Session.Revision, commit)
	}
}
