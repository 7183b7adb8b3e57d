package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
	"github.com/unelide/unelide/internal/wire/anthropic"
	"github.com/unelide/unelide/internal/wire/codec"
)

var claudeBookkeeping = []string{
	"agent-color", "agent-name", "agent-setting", "ai-title", "attachment", "attribution-snapshot",
	"content-replacement", "custom-title", "file-history-delta", "file-history-snapshot", "last-prompt", "mode",
	"permission-mode", "pr-link", "progress", "queue-operation", "summary", "system", "tag", "worktree-state",
}

// ownedByClaude needs more than the envelope, which Qwen Code shares.
func ownedByClaude(o object) bool {
	switch kind := o.text("type"); kind {
	case "user", "assistant":
		return (o.has("uuid") || o.has("sessionId") || o.has("session_id") || o.object("message").text("role") == kind) &&
			o.object("message").has("content")
	case "system":
		return o.has("sessionId") && o.has("isSidechain")
	case "summary", "file-history-snapshot":
		return false // they open a file, but do not say whose it is
	default:
		return o.has("sessionId") && slices.Contains(claudeBookkeeping, kind)
	}
}

// claudeReader reads one conversation: a session's own, or a sub-agent's.
type claudeReader struct {
	*draft
	tree   claudeTree
	queue  claudeQueue
	copies claudeCopies
	kept   int // by the compaction whose summary comes next

	reply string          // the latest one
	open  map[string]bool // its calls that have no result yet
	held  []heldInput
}

// claudeCopies notices, by uuid, a message that the client wrote again on resuming.
type claudeCopies map[string]*claudeVersions

// claudeVersions are the messages of one uuid. Few uuids repeat, so the first
// message is hashed only when a second comes.
type claudeVersions struct {
	first   []byte
	digests map[[32]byte]bool
}

func (c claudeCopies) repeats(uuid string, message []byte) bool {
	v := c[uuid]
	if v == nil {
		if uuid != "" {
			c[uuid] = &claudeVersions{first: message}
		}
		return false
	}
	if v.digests == nil {
		v.digests = map[[32]byte]bool{wire.Digest(v.first): true}
	}
	digest := wire.Digest(message)
	seen := v.digests[digest]
	v.digests[digest] = true
	return seen
}

func newClaudeReader(d *draft) *claudeReader {
	return &claudeReader{draft: d, copies: claudeCopies{}, open: map[string]bool{}, tree: newClaudeTree(d)}
}

func readClaude(d *draft, records []record) {
	first, last := claudeMessages(records)
	session := claudeSession(last)
	main := newClaudeReader(d)
	readers := []*claudeReader{main}
	d.Session.ID = session
	if opener := claudeSession(first); opener != session {
		d.Session.Parent = opener
	}
	if source := claudeForkSource(first); source != session {
		update(&d.Session.Parent, source)
	}
	ownFile := first.flag("isSidechain") && last.flag("isSidechain")
	if ownFile {
		main.nameSubagent(session, first)
	}
	inline := map[string]*claudeReader{} // by agent id, and by the uuid of each record
	var current *claudeReader
	for _, rec := range records {
		o := rec.fields
		if ownFile || !o.flag("isSidechain") {
			main.read(rec)
			continue
		}
		agent := o.text("agentId")
		if known := inline[cmp.Or(agent, o.text("parentUuid"))]; known != nil {
			current = known
		} else if current == nil || agent != "" || o.text("parentUuid") == "" {
			current = newClaudeReader(d.subagent())
			current.nameSubagent(session, o)
			readers = append(readers, current)
		}
		if key := cmp.Or(agent, o.text("uuid")); key != "" {
			inline[key] = current
		}
		current.read(rec)
	}
	for _, reader := range readers {
		reader.release()
	}
}

// claudeMessages gives the file's first message, and the last one of its own
// conversation. A file can open with another session's records, so it is the
// last that says whose file it is.
func claudeMessages(records []record) (first, last object) {
	var named object
	for _, rec := range records {
		o := rec.fields
		if !o.has("sessionId") && !o.has("session_id") {
			continue
		}
		named = o
		if !o.has("message") {
			continue
		}
		if first == nil {
			first = o
		}
		if last == nil || last.flag("isSidechain") || !o.flag("isSidechain") {
			last = o
		}
	}
	if first == nil {
		return named, named
	}
	return first, last
}

// claudeForkSource gives the session that a file was forked from, by its first message.
func claudeForkSource(first object) string {
	source := cmp.Or(first.object("forkedFrom").text("sessionId"), first.text("forkedFromSessionId"))
	if source == "" && first.flag("isCompactSummary") {
		return clients.SummarySource(codec.Whole(transcript.Message, first.object("message").get("content")).Text)
	}
	return source
}

func claudeSession(o object) string { return cmp.Or(o.text("sessionId"), o.text("session_id")) }

// nameSubagent names a sub-agent after its first record. Early releases gave it no id.
func (c *claudeReader) nameSubagent(session string, first object) {
	agent := "agent-" + cmp.Or(first.text("agentId"), first.text("uuid"))
	c.Session.ID, c.Session.Parent = session+"/"+agent, session
	if session == agent {
		c.Session.ID, c.Session.Parent = session, ""
	}
}

func (c *claudeReader) read(rec record) {
	o := rec.fields
	c.enter(o.text("cwd"))
	update(&c.Session.Branch, o.text("gitBranch"))
	var said *transcript.Entry
	kind := o.text("type")
	switch kind {
	case "user", "assistant":
		c.readMessage(rec)
		return
	case "queue-operation":
		said = c.queue.operate(o)
	case "attachment":
		said = c.queue.attach(o.object("attachment"))
	case "system":
		if o.text("subtype") == "compact_boundary" {
			c.release()
			c.kept = c.tree.since(o.object("compactMetadata").object("preservedSegment").text("headUuid"))
			c.keep(rec)
			c.tree.markTip(o)
			return
		}
	}
	if said != nil {
		c.tree.pass(o)
		c.held = append(c.held, heldInput{rec, said})
		if len(c.open) == 0 {
			c.release()
		}
		return
	}
	c.keepOther(rec, slices.Contains(claudeBookkeeping, kind))
	c.tree.pass(o)
}

func (c *claudeReader) readMessage(rec record) {
	o := rec.fields
	e, err := wire.DecodeEvents(anthropic.Format.Name, o.get("message"))
	if err != nil {
		c.keepDamaged(rec, "the record holds no readable message")
		c.tree.pass(o)
		return
	}
	if c.copies.repeats(o.text("uuid"), e.Wire) {
		c.keep(rec)
		return
	}
	result := firstEvent(e, transcript.Result)
	switch {
	case e.Role == transcript.Assistant:
		c.describeReply(e, o.object("message"))
	case result != nil:
		describeClaudeResult(result, o.get("toolUseResult"))
	case o.flag("isCompactSummary"):
		setOrigin(e, transcript.Summary)
		e.Compacts, e.Kept, c.kept = true, c.kept, 0
	case o.flag("isMeta") || !fromHuman(o):
		setOrigin(e, transcript.Injected)
	default:
		c.queue.delivered(e.Events[0].Text)
	}
	if result == nil && (e.Reply == "" || e.Reply != c.reply) {
		// The last reply is over, whether or not its calls were answered.
		clear(c.open)
		c.release()
		c.reply = e.Reply
	}
	c.tree.moveTo(o, result == nil && !e.Compacts && o.text("type") == "user")
	c.say(rec, e)
	c.tree.extend(o)
	c.trackCalls(e)
}

func (c *claudeReader) describeReply(e *transcript.Entry, message object) {
	model := message.text("model")
	if model == "<synthetic>" && firstEvent(e, transcript.Call) == nil {
		// The client wrote this. Its wire form would put it in the model's mouth.
		e.Role, e.API, e.Rules, e.Wire = transcript.User, "", transcript.Rules{}, nil
		setOrigin(e, transcript.Injected)
		return
	}
	e.Reply = message.text("id")
	update(&c.Session.Model, model)
}

// describeClaudeResult adds what only the client's display copy knows.
func describeClaudeResult(result *transcript.Event, display []byte) {
	result.DisplayChars = displayChars(display)
	o := parseObject(display)
	if o.flag("interrupted") || o.text("backgroundTaskId") != "" || strings.HasSuffix(o.text("status"), "_launched") {
		result.Outcome = transcript.Outcome{Status: transcript.Unknown}
	}
}

// fromHuman is false if the record says that something else wrote it.
func fromHuman(o object) bool {
	switch o.object("origin").text("kind") {
	case "", "human", "user", "channel":
		return true
	}
	return false
}
