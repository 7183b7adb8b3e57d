package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// dshBookkeeping lists families of events, by what comes before the slash.
var dshBookkeeping = []string{
	"agent", "approval", "assistant", "compaction", "hook", "llm", "permission", "plan", "reasoning-chunks", "request",
	"sandbox", "session", "step", "subagent", "text-chunks", "todo", "tool", "tool-call-chunks", "turn",
}

func ownedByDSH(o object) bool {
	switch o.text("type") {
	case "session":
		return o.has("id") && o.has("createdAt") && (o.has("version") || o.has("delegationDepth"))
	case "user/message", "assistant/message":
		return o.has("data")
	}
	return false
}

type dshReader struct {
	*draft
	id        string
	seq       int             // of the next event, for files that leave it out
	after     map[int]*node   // by seq, the last entry that the event stands for
	requested map[string]bool // the calls of the latest reply
}

func readDSH(d *draft, records []record) {
	r := dshReader{draft: d, after: map[int]*node{}, requested: map[string]bool{}}
	for _, rec := range records {
		o := rec.fields
		for _, key := range []string{"seq", "seq0"} {
			if seq, ok := o.number(key); ok {
				r.seq = seq
			}
		}
		r.read(rec)
		for _, key := range []string{"createdAt", "time", "time0"} {
			d.dateLast(o.get(key), time.Millisecond)
		}
		if _, replaces := r.after[r.seq]; !replaces {
			r.after[r.seq] = d.tip
		}
		r.seq += dshEvents(o)
	}
	d.identify(r.id)
}

// dshEvents is how many sequence numbers a record takes up.
func dshEvents(o object) int {
	switch kind := o.text("type"); {
	case kind == "session" || kind == "":
		return 0
	case strings.HasSuffix(kind, "-chunks"):
		data := o.object("data")
		return len(rawjson.AsArray(data.get("texts"))) + len(rawjson.AsArray(data.get("args")))
	}
	return 1
}

func (r *dshReader) read(rec record) {
	o := rec.fields
	kind, data := o.text("type"), o.object("data")
	surface := o.object("surfaceOp")
	replaces := surface.text("op") == "replace"
	reply := string(data.get("turn")) + "." + string(data.get("step"))
	switch {
	case kind == "session" && r.id == "":
		r.id, r.Session.Parent = o.text("id"), stated(o.text("parentSession"))
		r.enter(stated(o.text("cwd")))
		r.keep(rec)
	case kind == "user/message" && replaces:
		end, _ := surface.number("end")
		dropped, ok := r.after[end]
		if !ok {
			dropped = r.tip
		}
		r.say(rec, compaction(data.content("content"), r.tip.length()-dropped.length()))
		r.after[r.seq] = dropped
	case replaces:
		r.keep(rec) // a shortened copy of what the log already holds
	case kind == "user/message":
		e := newEntry(transcript.User, codec.Whole(transcript.Message, data.get("content")))
		if source := data.object("source").text("kind"); source != "user" && source != "" {
			setOrigin(e, transcript.Injected)
		}
		r.say(rec, e)
	case kind == "assistant/message":
		message := data.object("message")
		update(&r.Session.Model, message.object("source").text("model"))
		r.answer(rec, reply, r.reply(message)...)
	case kind == "tool/call" && !r.requested[data.text("callId")]:
		r.answer(rec, reply, callEvent(data.text("callId"), data.text("name"), data.get("arguments")))
	case kind == "tool/result":
		if results := dshResults(data); len(results) > 0 {
			r.say(rec, newEntry(transcript.Tool, results...))
		} else {
			r.keepDamaged(rec, "the record holds no readable result")
		}
	default:
		family, _, _ := strings.Cut(kind, "/")
		r.keepOther(rec, slices.Contains(dshBookkeeping, family))
	}
}

func (r *dshReader) reply(message object) (events []transcript.Event) {
	clear(r.requested)
	for _, block := range codec.Blocks(message.get("content")) {
		switch block.Text("type") {
		case "text":
			events = appendText(events, transcript.Message, block.Text("text"))
		case "reasoning":
			events = appendText(events, transcript.Thinking, block.Text("text"))
		case "tool-call":
			r.requested[block.Text("id")] = true
			events = append(events, callEvent(block.Text("id"), block.Text("name"), block.Get("arguments")))
		default:
			events = append(events, codec.Block(block))
		}
	}
	return events
}

func dshResults(data object) (results []transcript.Event) {
	message := data.object("message")
	for _, block := range message.objects("content") {
		if block.text("type") != "tool-result" {
			continue
		}
		result := codec.Whole(transcript.Result, block.get("content"))
		result.CallID = cmp.Or(block.text("toolCallId"), message.object("source").text("callId"))
		result.Outcome = flagOutcome(block, "isError", transcript.Failed, transcript.OK)
		if strings.HasPrefix(data.object("error").text("code"), "ABORTED") {
			result.Outcome.Status = transcript.Unknown
		}
		results = append(results, result)
	}
	if len(results) > 0 {
		results[0].DisplayChars = displayChars(data.get("meta"))
	}
	return results
}
