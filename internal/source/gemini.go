package source

import (
	"bytes"
	"crypto/sha256"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

func ownedByGemini(o object) bool {
	return o.has("sessionId") && o.has("projectHash") || o.text("type") == "gemini" && o.has("id")
}

// geminiReader replays the client's list of messages. The client writes a
// message again whenever it grows, so only what is new in a copy is said.
type geminiReader struct {
	*draft
	header object
	list   []*geminiMessage
	byID   map[string]*geminiMessage
}

type geminiMessage struct {
	id, text         string
	index            int
	before           *node
	called, answered int // how many of its calls
}

func readGemini(d *draft, records []record) {
	r := geminiReader{draft: d, byID: map[string]*geminiMessage{}}
	for _, rec := range records {
		switch o := rec.fields; {
		case o.has("projectHash"):
			if r.header == nil {
				r.header = o
			}
			d.sawTime(o.time("startTime"))
			d.sawTime(o.time("lastUpdated"))
			d.keep(rec)
		case o.has("$set"):
			r.readPatch(rec)
		case o.has("$rewindTo"):
			if m := r.byID[o.text("$rewindTo")]; m != nil {
				r.dropFrom(m.index)
			}
			d.keep(rec)
		default:
			r.readMessage(rec)
		}
	}
	d.identify(r.header.text("sessionId"))
	// A sub-agent's file is chats/PARENT/ID.jsonl.
	if dir := filepath.Dir(d.place()); r.header.text("kind") == "subagent" && filepath.Base(filepath.Dir(dir)) == "chats" {
		d.Session.Parent = filepath.Base(dir)
	} else if r.header.text("kind") == "subagent" {
		d.identify("") // beside its parent, it may bear the parent's id
	}
	d.recoverFolder(r.header.text("projectHash"), func(folder []byte) []byte {
		sum := sha256.Sum256(folder)
		return sum[:]
	})
}

// dropFrom abandons the list's message i and those after it.
func (r *geminiReader) dropFrom(i int) {
	if i < len(r.list) {
		for _, m := range r.list[i:] {
			delete(r.byID, m.id)
		}
		r.tip, r.list = r.list[i].before, r.list[:i]
	}
}

// readPatch reads new settings, which may replace the list of messages.
func (r *geminiReader) readPatch(rec record) {
	settings := rec.fields.object("$set")
	r.sawTime(settings.time("lastUpdated"))
	if !settings.has("messages") {
		r.keep(rec)
		return
	}
	opened := openList(rec, "$set", "messages")
	messages := opened[1:]
	// The path runs straight through a compaction.
	if !slices.ContainsFunc(messages, r.isNewSummary) {
		same := 0
		for same < min(len(messages), len(r.list)) && messages[same].fields.text("id") == r.list[same].id {
			same++
		}
		r.dropFrom(same)
	}
	r.keep(opened[0])
	for _, message := range messages {
		r.readMessage(message)
	}
}

func (r *geminiReader) isNewSummary(rec record) bool {
	o := rec.fields
	return o.text("type") == "user" && r.byID[o.text("id")] == nil &&
		strings.HasPrefix(strings.TrimSpace(genaiWhole(transcript.Message, genaiEvents(o.get("content"))).Text), "<state_snapshot>")
}

func (r *geminiReader) readMessage(rec record) {
	o := rec.fields
	kind := o.text("type")
	if !slices.Contains([]string{"user", "gemini", "info", "warning", "error"}, kind) {
		r.keepOther(rec, false)
		return
	}
	// Calls and results are read from toolCalls; content can hold copies of them.
	events := slices.DeleteFunc(genaiEvents(o.get("content")), func(ev transcript.Event) bool {
		return ev.Kind == transcript.Call || ev.Kind == transcript.Result
	})
	whole, summary := genaiWhole(transcript.Message, events), r.isNewSummary(rec)
	m, isNew := r.enlist(o.text("id"), whole.Text)
	switch {
	case kind == "gemini":
		update(&r.Session.Model, o.text("model"))
		var said []transcript.Event
		if isNew {
			for _, thought := range o.objects("thoughts") {
				said = appendText(said, transcript.Thinking, strings.TrimSpace(thought.text("subject")+"\n"+thought.text("description")))
			}
			said = append(said, events...)
		}
		r.readReply(rec, m, said)
	case summary:
		r.say(rec, compaction(whole.Text, 0))
	case kind == "user" && isNew && len(events) > 0:
		r.say(rec, newEntry(transcript.User, whole))
	default:
		r.keep(rec)
	}
}

// enlist finds a message in the list, or adds it. New text for the latest
// message replaces it; for an older one, the first wording stands.
func (r *geminiReader) enlist(id, text string) (m *geminiMessage, isNew bool) {
	m = r.byID[id]
	if m != nil {
		if m.text == text || m.index < len(r.list)-1 {
			return m, false
		}
		r.dropFrom(m.index)
	}
	m = &geminiMessage{id: id, text: text, index: len(r.list), before: r.tip}
	r.list = append(r.list, m)
	if stated(id) != "" {
		r.byID[id] = m
	}
	return m, true
}

// readReply says what is new in a reply. If that includes results, they are an
// entry of their own, which takes the record's bytes from toolCalls on.
func (r *geminiReader) readReply(rec record, m *geminiMessage, said []transcript.Event) {
	var results []transcript.Event
	for i, call := range rec.fields.objects("toolCalls") {
		if i >= m.called {
			said, m.called = append(said, callEvent(call.text("id"), call.text("name"), call.get("args"))), i+1
		}
		if ended := slices.Contains([]string{"success", "error", "cancelled"}, call.text("status")); i >= m.answered && (ended || call.has("result")) {
			result := genaiWhole(transcript.Result, genaiEvents(call.get("result")))
			result.CallID = call.text("id")
			describeGenaiResult(&result, call)
			results, m.answered = append(results, result), i+1
		}
	}
	switch {
	case len(results) == 0:
		r.answer(rec, m.id, said...)
	case len(said) == 0:
		r.say(rec, newEntry(transcript.Tool, results...))
	default:
		// Both digests stay those of the whole record, so that each covers its events.
		cut := bytes.Index(rec.raw, rec.fields.get("toolCalls"))
		r.answer(rec, m.id, said...)
		r.tip.Raw = rec.raw[:cut]
		r.say(rec, newEntry(transcript.Tool, results...)).Raw = rec.raw[cut:]
	}
}
