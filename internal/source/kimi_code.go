package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// kimiCodeBookkeeping lists families of records, by what comes before the dot.
var kimiCodeBookkeeping = []string{
	"config", "context", "full_compaction", "goal", "llm", "metadata", "micro_compaction", "permission", "plan_mode", "tools", "turn", "usage",
}

func isKimiCode(o object) bool {
	kind := o.text("type")
	return kind == "context.append_message" || kind == "context.append_loop_event"
}

type kimiCodeReader struct {
	*draft
	requests []*node // the tip before each of the user's requests
	messages []int   // the path's length before each message that the client holds
}

func readKimiCode(d *draft, records []record) {
	r := kimiCodeReader{draft: d}
	for _, rec := range records {
		r.read(rec)
		d.dateLast(rec.fields.get("created_at"), time.Millisecond)
		d.dateLast(rec.fields.get("time"), time.Millisecond)
	}
}

func (r *kimiCodeReader) read(rec record) {
	o := rec.fields
	kind := o.text("type")
	switch kind {
	case "context.append_message":
		r.readMessage(rec, o.object("message"))
		return
	case "context.append_loop_event":
		r.readLoopEvent(rec, o.object("event"))
		return
	case "context.apply_compaction":
		r.readCompaction(rec)
		return
	case "context.undo":
		if count, _ := o.number("count"); count > 0 && len(r.requests) > 0 {
			left := max(len(r.requests)-count, 0)
			r.tip, r.requests = r.requests[left], r.requests[:left]
			held, _ := slices.BinarySearch(r.messages, r.tip.length())
			r.messages = r.messages[:held]
		}
	case "context.clear":
		r.tip, r.requests, r.messages = nil, nil, nil
	case "config.update":
		r.enter(stated(o.text("cwd")))
		update(&r.Session.Model, o.text("modelAlias"))
		if prompt := o.text("systemPrompt"); prompt != "" {
			readKimiPrompt(r.draft, rec, prompt)
			return
		}
	case "llm.request":
		update(&r.Session.Model, o.text("model"))
	}
	family, _, _ := strings.Cut(kind, ".")
	r.keepOther(rec, slices.Contains(kimiCodeBookkeeping, family))
}

func (r *kimiCodeReader) readMessage(rec record, message object) {
	e := kimiMessage(message)
	if e == nil {
		r.keep(rec)
		return
	}
	switch origin := message.object("origin"); {
	case e.Role != transcript.User:
	case origin.text("kind") == "user" || origin == nil:
		r.requests = append(r.requests, r.tip)
	case origin.text("name") == "subagent": // its task
		r.readGitContext(e.Events[0].Text)
	default:
		setOrigin(e, transcript.Injected)
	}
	r.messages = append(r.messages, r.tip.length())
	r.say(rec, e)
}

// readGitContext reads the block that the client puts before a sub-agent's task.
func (r *kimiCodeReader) readGitContext(task string) {
	block, ok := strings.CutPrefix(task, "<git-context>")
	if !ok {
		return
	}
	block, _, _ = strings.Cut(block, "</git-context>")
	for line := range strings.Lines(block) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "Working directory":
			r.enter(value)
		case "Remote":
			update(&r.Session.Repo, gitrepo.NormaliseRemote(value))
		case "Branch":
			update(&r.Session.Branch, value)
		}
	}
}

func (r *kimiCodeReader) readLoopEvent(rec record, event object) {
	switch kind := event.text("type"); kind {
	case "content.part":
		r.answer(rec, event.text("stepUuid"), kimiPart(event.get("part"))...)
	case "tool.call":
		if r.folder == "" {
			r.enter(event.object("display").text("cwd"))
		}
		r.answer(rec, event.text("stepUuid"), callEvent(event.text("toolCallId"), event.text("name"), event.get("args")))
	case "tool.result":
		value := event.object("result")
		result := codec.Whole(transcript.Result, value.get("output"))
		result.CallID, result.Outcome.Status = event.text("toolCallId"), transcript.OK
		if value.flag("isError") {
			result.Outcome.Status = transcript.Failed
		}
		r.messages = append(r.messages, r.tip.length())
		r.say(rec, newEntry(transcript.Tool, result))
	case "step.begin":
		r.messages = append(r.messages, r.tip.length())
		r.keep(rec)
	default:
		r.keepOther(rec, kind == "step.end")
	}
}

func (r *kimiCodeReader) readCompaction(rec record) {
	o := rec.fields
	var held []int
	start := r.tip.length()
	// Later releases keep scattered requests instead of the latest messages.
	if n, ok := o.number("compactedCount"); ok && n >= 0 && n < len(r.messages) && !o.has("keptUserMessageCount") {
		held, start = r.messages[n:], r.messages[n]
	}
	r.messages = append([]int{start}, held...)
	r.say(rec, compaction(cmp.Or(o.text("contextSummary"), o.text("summary")), r.tip.length()-start))
}
