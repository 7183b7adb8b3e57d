package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// miniRequest matches the ways in which the client passes on what the user typed.
var miniRequest = textutil.Pattern(`^(The user added a new task|Interrupted by user): `)

// ownedByMini knows a run, and also the messages of a bare list.
func ownedByMini(o object) bool {
	switch o.text("role") {
	case "":
		return strings.HasPrefix(o.text("trajectory_format"), "mini-swe-agent") ||
			o.has("messages") && o.object("info").has("mini_version")
	case "system":
		return bytes.Contains(o.get("content"), []byte("```mswea_bash_command"))
	case "user":
		return bytes.HasPrefix(o.get("content"), []byte(`"<returncode>`))
	}
	return o.object("extra").has("actions") || o.object("extra").has("exit_status")
}

func readMini(d *draft, records []record) {
	var open []string // the ids of the calls that await a result
	var task string
	replied := false
	for _, rec := range records {
		o := rec.fields
		role, extra := o.text("role"), o.object("extra")
		answers := o.has("call_id") || role == "tool" || role == "user" && len(open) > 0 && !miniRequest().MatchString(o.text("content"))
		switch {
		case role == "system":
			d.sayContent(rec, transcript.System, "", o.get("content"))
		case role == "assistant" || o.text("object") == "response":
			s := miniStep(o)
			open, replied = s.calls(), true
			d.answer(rec, "", s...)
		case answers, role == "exit" && len(open) > 0 && extra.text("exit_status") == "Submitted":
			open = readMiniResult(d, rec, open)
		case role == "user" && (!replied || miniRequest().MatchString(o.text("content"))):
			d.sayContent(rec, transcript.User, transcript.Typed, o.get("content"))
		case role == "user":
			d.sayContent(rec, transcript.User, transcript.Injected, o.get("content"))
		default:
			config := o.object("info").object("config")
			d.enter(config.object("environment").text("cwd"))
			update(&d.Session.Model, config.object("model").text("model_name"))
			update(&task, o.text("instance_id"))
			d.keepOther(rec, role == "exit" || o.has("messages"))
		}
		d.dateLast(o.get("timestamp"), time.Second)
		d.dateLast(extra.get("timestamp"), time.Second)
	}
	d.nameTask(task)
}

func miniStep(o object) step {
	var s, calls step
	text := o.content("content")
	calls.toolCalls(o)
	for _, item := range o.objects("output") {
		if item.text("type") == "function_call" {
			calls.call(item.text("name"), item.text("call_id"), item.get("arguments"))
		} else if item.text("type") == "message" {
			text += item.content("content")
		}
	}
	if len(calls) == 0 {
		actions, listed := o.object("extra").objects("actions"), o.object("extra").has("actions")
		for _, action := range actions {
			calls.command(action.text("command"))
		}
		if command := clients.CommandInText(text); command != "" && !listed {
			calls.command(command)
		}
	}
	s.text(transcript.Thinking, o.text("reasoning_content"))
	s.text(transcript.Message, text)
	return append(s, calls...)
}

// readMiniResult adds a result, and gives the calls that are still open.
func readMiniResult(d *draft, rec record, open []string) []string {
	o := rec.fields
	id, content, extra := cmp.Or(o.text("tool_call_id"), o.text("call_id")), o.get("content"), o.object("extra")
	if content == nil {
		content = o.get("output")
	}
	if len(open) > 0 {
		i := max(slices.Index(open, id), 0)
		id = cmp.Or(id, open[i])
		open = slices.Delete(open, i, i+1)
	}
	result := d.sayResult(rec, id, content)
	result.DisplayChars = displayChars(extra.get("raw_output"))
	switch {
	case o.text("role") == "exit":
		result.Outcome.Status = transcript.OK
	case strings.HasPrefix(result.Text, "Command not executed. User rejected"):
		result.Outcome.Status = transcript.Denied
	}
	result.Outcome = exitOutcome(extra, "returncode", result.Outcome)
	if result.Outcome.Exit == -1 {
		result.Outcome = transcript.Outcome{Status: transcript.Unknown} // it timed out, or never ran
	}
	return open
}
