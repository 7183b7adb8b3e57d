package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

var piBookkeeping = []string{"session", "model_change", "thinking_level_change", "label", "custom", "session_info"}

// ownedByPi knows the header, which differs from DSH's by its timestamp, and
// also a message, in case the header is damaged.
func ownedByPi(o object) bool {
	switch o.text("type") {
	case "session":
		return o.has("id") && o.has("cwd") && o.has("timestamp") && !o.has("createdAt")
	case "message":
		return !o.has("role") && o.object("message").has("role")
	}
	return false
}

func readPi(d *draft, records []record) {
	// The conversation's tip before each record, by its id and, for version 1, by its index.
	before, byIndex := map[string]*node{}, []*node{}
	after := map[string]*node{}
	for _, rec := range records {
		o := rec.fields
		if parent, ok := after[o.text("parentId")]; ok || o.isNull("parentId") {
			d.tip = parent
		}
		start := d.tip
		byIndex = append(byIndex, start)
		switch kind := o.text("type"); kind {
		case "message":
			readPiMessage(d, rec)
		case "compaction":
			dropped, ok := before[o.text("firstKeptEntryId")]
			if i, indexed := o.number("firstKeptEntryIndex"); indexed && i >= 0 && i < len(byIndex) {
				dropped = byIndex[i]
			} else if !ok {
				dropped = d.tip
			}
			d.say(rec, compaction(o.text("summary"), d.tip.length()-dropped.length()))
		case "branch_summary":
			d.say(rec, userText(transcript.Summary, o.text("summary")))
		case "custom_message":
			d.say(rec, userText(transcript.Injected, o.content("content")))
		default:
			readPiSettings(d, o)
			d.keepOther(rec, slices.Contains(piBookkeeping, kind))
		}
		if id := o.text("id"); id != "" {
			before[id], after[id] = start, d.tip
		}
	}
}

func readPiSettings(d *draft, o object) {
	update(&d.Session.Model, o.text("modelId"))
	if o.text("type") != "session" || d.Session.ID != "" {
		return
	}
	// The parent is named by its file: <time>_<id>.jsonl.
	parent := cmp.Or(o.text("parentSession"), o.text("branchedFrom"))
	d.Session.Parent = strings.TrimSuffix(parent[strings.LastIndexAny(parent, `_/\`)+1:], ".jsonl")
	d.Session.ID = o.text("id")
	d.enter(o.text("cwd"))
}

func readPiMessage(d *draft, rec record) {
	m := rec.fields.object("message")
	switch m.text("role") {
	case "user":
		d.say(rec, newEntry(transcript.User, codec.Whole(transcript.Message, m.get("content"))))
	case "custom", "hookMessage":
		d.say(rec, userText(transcript.Injected, m.content("content")))
	case "assistant":
		update(&d.Session.Model, m.text("model"))
		if events := piReply(m.get("content")); len(events) > 0 {
			d.say(rec, newEntry(transcript.Assistant, events...))
		} else {
			d.keep(rec) // it was stopped before it said anything
		}
	case "toolResult":
		result := codec.Whole(transcript.Result, m.get("content"))
		result.CallID, result.Tool = m.text("toolCallId"), m.text("toolName")
		result.Outcome = flagOutcome(m, "isError", transcript.Failed, transcript.OK)
		result.DisplayChars = displayChars(m.get("details"))
		d.say(rec, newEntry(transcript.Tool, result))
	case "bashExecution":
		if m.flag("excludeFromContext") {
			d.keep(rec)
			return
		}
		text := "$ " + m.text("command") + "\n" + m.text("output")
		d.say(rec, userText(transcript.Command, text+piExitLine(m)))
	default:
		d.keepOther(rec, false)
	}
}

// piExitLine gives the line that closes a command's output, unless it succeeded.
func piExitLine(m object) string {
	const opening = "\nCommand exited with code "
	switch code, ok := m.number("exitCode"); {
	case code != 0:
		return opening + strconv.Itoa(code)
	case !ok && m.has("exitCode"):
		return opening + m.content("exitCode")
	}
	return ""
}

func piReply(content []byte) []transcript.Event {
	if text := rawjson.Unquote(content); text != "" {
		return []transcript.Event{{Kind: transcript.Message, Text: text}}
	}
	var events []transcript.Event
	for _, block := range codec.Blocks(content) {
		switch block.Text("type") {
		case "text":
			events = appendText(events, transcript.Message, block.Text("text"))
		case "thinking":
			events = append(events, transcript.Event{Kind: transcript.Thinking, Text: block.Text("thinking")})
		case "toolCall":
			events = append(events, callEvent(block.Text("id"), block.Text("name"), block.Get("arguments")))
		default:
			events = append(events, codec.Other(block))
		}
	}
	return events
}
