package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

var opencodeBookkeeping = []string{
	"agent", "compaction", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start", "subtask", "text", "tool",
}

func ownedByOpencode(o object) bool {
	return isOpencodeSession(o) || o.has("messages") && isOpencodeSession(o.object("info")) ||
		o.has("sessionID") && o.has("id") && (o.has("role") || o.has("messageID"))
}

func isOpencodeSession(o object) bool {
	return (o.has("projectID") || strings.HasPrefix(o.text("id"), "ses_")) && o.object("time").has("created")
}

// opencodeInfo gives a session's or message's own members, which an export wraps.
func opencodeInfo(o object) object {
	if o.has("info") {
		return o.object("info")
	}
	return o
}

// opencodeTime gives one of a record's times in milliseconds, or 0.
func opencodeTime(o object, key string) int {
	ms, _ := o.object("time").number(key)
	return ms
}

// opencodeMessages groups records into messages, each followed by its parts.
// They are put in order of time, because ids and so file names wrap around.
func opencodeMessages(records []record) [][]record {
	type message struct {
		created int
		records []record
	}
	messages := []message{{}}
	for _, rec := range records {
		opened := []record{rec}
		if intactMembers(rec).has("parts") {
			opened = openList(rec, "parts")
		}
		if info := opencodeInfo(opened[0].fields); info.has("role") {
			messages = append(messages, message{created: cmp.Or(opencodeTime(info, "created"), messages[len(messages)-1].created)})
		}
		last := &messages[len(messages)-1]
		last.records = append(last.records, opened...)
	}
	slices.SortStableFunc(messages, func(a, b message) int { return cmp.Compare(a.created, b.created) })
	groups := make([][]record, len(messages))
	for i, m := range messages {
		groups[i] = m.records
	}
	return groups
}

type opencodeReader struct {
	*draft
	message object // the one whose parts these are
	steps   int    // model calls so far; early releases put several in a message
}

func readOpencode(d *draft, records []record) {
	r := opencodeReader{draft: d}
	var revert object
	before := map[string]*node{} // the tip before each message and part
	for _, rec := range slices.Concat(opencodeMessages(records)...) {
		o := opencodeInfo(rec.fields)
		before[o.text("id")] = d.tip
		switch {
		case o.has("role"):
			r.message = o
			d.Session.ID = cmp.Or(d.Session.ID, o.text("sessionID"))
			d.enter(o.object("path").text("cwd"))
			update(&d.Session.Model, cmp.Or(o.text("modelID"), o.object("model").text("modelID")))
			d.keep(rec)
			d.dateLast(o.object("time").get("created"), time.Millisecond)
		case isOpencodeSession(o):
			d.Session.ID, d.Session.Parent, revert = o.text("id"), o.text("parentID"), o.object("revert")
			d.enter(o.text("directory"))
			d.keep(rec)
			d.dateLast(o.object("time").get("created"), time.Millisecond)
		default:
			first := len(d.nodes)
			r.readPart(rec)
			r.identify(d.nodes[first:], o)
		}
	}
	if id := cmp.Or(revert.text("partID"), revert.text("messageID")); id != "" {
		if tip, ok := before[id]; ok {
			d.tip = tip
		}
	}
}

// identify dates a part's entries, and identifies them by what they say: opencode
// rewrites old records, and spells them differently in each kind of storage.
func (r *opencodeReader) identify(nodes []*node, part object) {
	for _, n := range nodes {
		if n.Bookkeeping() {
			continue
		}
		ev := &n.Events[0]
		n.Digest = sha256.Sum256(fmt.Appendf(nil, "%q %s %s", part.text("id"), ev.Kind, ev.Text))
		edge := "start"
		if ev.Kind == transcript.Result {
			edge = "end"
		}
		ms := cmp.Or(opencodeTime(part.object("state"), edge), opencodeTime(part, edge), opencodeTime(r.message, "created"))
		if ms > 0 && ms < 1e14 {
			n.Time = time.UnixMilli(int64(ms)).UTC()
			r.sawTime(n.Time)
		}
	}
}

func (r *opencodeReader) readPart(rec record) {
	o := rec.fields
	kind, text := o.text("type"), o.text("text")
	user, summary := r.message.text("role") == "user", r.message.flag("summary")
	if kind == "step-start" {
		r.steps++
	}
	reply := fmt.Sprint(r.message.text("id"), "/", r.steps)
	switch {
	case kind == "tool" && o.object("state").text("status") != "pending":
		r.readTool(rec, reply)
	case kind == "file" && user:
		e := userText(transcript.Injected, "[File: "+cmp.Or(o.text("filename"), o.text("mime"))+"]")
		if strings.HasPrefix(o.text("mime"), "image/") {
			e.Events[0].Images = 1
		} else if o.text("mime") == "application/pdf" {
			e.Events[0].Documents = 1
		}
		r.say(rec, e)
	case kind == "subtask":
		r.say(rec, userText(transcript.Command, o.text("prompt")))
	case kind == "reasoning" && text != "" && !summary:
		r.answer(rec, reply, transcript.Event{Kind: transcript.Thinking, Text: text})
	case kind != "text" || text == "" || o.flag("ignored"):
		r.keepOther(rec, slices.Contains(opencodeBookkeeping, kind))
	case summary && !r.message.has("error"):
		r.say(rec, compaction(text, 0))
	case o.flag("synthetic"):
		r.say(rec, userText(transcript.Injected, text))
	case user:
		r.say(rec, userText("", text))
	default:
		r.answer(rec, reply, transcript.Event{Kind: transcript.Message, Text: text})
	}
}

// readTool parts the record where its output starts.
func (r *opencodeReader) readTool(rec record, reply string) {
	o := rec.fields
	state := o.object("state")
	var call step
	call.call(o.text("tool"), o.text("callID"), state.get("input"))
	key, status := "output", transcript.OK
	if state.text("status") == "error" {
		key, status = "error", transcript.Failed
	}
	output, ended := seekValue(rec, "state", key)
	if !ended {
		r.answer(rec, reply, call...)
		return
	}
	r.answer(rec.slice(0, output.pos), reply, call...)
	result := r.sayResult(rec.slice(output.pos, len(rec.raw)), o.text("callID"), state.get(key))
	result.DisplayChars = displayChars(state.get("metadata"))
	if status == transcript.Failed || o.text("tool") != "bash" {
		result.Outcome.Status = status
	}
	result.Outcome = exitOutcome(state.object("metadata"), "exit", result.Outcome)
}
