package source

import (
	"cmp"
	"slices"

	"github.com/unelide/unelide/internal/source/gitrepo"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
	"github.com/unelide/unelide/internal/wire/responses"
)

var codexTypes = []string{"session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state"}

func ownedByCodex(o object) bool {
	return o.has("payload") && slices.Contains(codexTypes, o.text("type"))
}

type codexReader struct {
	*draft
	named    bool
	requests []*node // the user's requests on the live path

	// A command's end is written before or after its output. Both are by call id.
	ends    map[string]transcript.Outcome
	results map[string]*transcript.Event
}

func readCodex(d *draft, records []record) {
	c := codexReader{draft: d, ends: map[string]transcript.Outcome{}, results: map[string]*transcript.Event{}}
	for _, rec := range records {
		kind := rec.fields.text("type")
		switch kind {
		case "response_item":
			c.readItem(rec)
			continue
		case "compacted":
			// Its replacement_history repeats requests that the path already holds.
			d.say(rec, compaction(rec.fields.object("payload").text("message"), 0))
			continue
		case "session_meta":
			c.readHeader(rec.fields.object("payload"))
		case "turn_context":
			turn := rec.fields.object("payload")
			d.enter(turn.text("cwd"))
			update(&d.Session.Model, turn.text("model"))
		case "event_msg":
			c.readEvent(rec.fields.object("payload"))
		}
		d.keepOther(rec, slices.Contains(codexTypes, kind))
	}
}

// readHeader heeds the first header only: a fork replays its parent's.
func (c *codexReader) readHeader(meta object) {
	if c.named {
		return
	}
	c.named = true
	s, git := &c.Session, meta.object("git")
	spawn := meta.object("source").object("subagent").object("thread_spawn")
	s.ID, s.Parent = meta.text("id"), cmp.Or(spawn.text("parent_thread_id"), meta.text("forked_from_id"))
	s.Repo, s.Branch, s.Revision = gitrepo.NormaliseRemote(git.text("repository_url")), git.text("branch"), git.text("commit_hash")
	c.enter(meta.text("cwd"))
}

func (c *codexReader) readItem(rec record) {
	e, err := wire.DecodeEvents(responses.Format.Name, rec.fields.get("payload"))
	if err != nil {
		c.keepDamaged(rec, "the record holds no readable item")
		return
	}
	ev := &e.Events[0]
	switch ev.Kind {
	case transcript.Call:
		delete(c.results, ev.CallID)
	case transcript.Result:
		c.results[ev.CallID] = ev
		c.settle(ev.CallID)
	case transcript.Other:
		// A snapshot for undo, which Codex never sends to a model.
		if rec.fields.object("payload").text("type") == "ghost_snapshot" {
			c.keep(rec)
			return
		}
	default:
	}
	n := c.say(rec, e)
	if e.Role == transcript.User && originOf(e) == transcript.Typed {
		c.requests = append(c.requests, n)
	}
}

func (c *codexReader) readEvent(event object) {
	var outcome transcript.Outcome
	switch event.text("type") {
	case "thread_rolled_back":
		if turns, _ := event.number("num_turns"); turns > 0 && len(c.requests) > 0 {
			left := max(0, len(c.requests)-turns)
			c.tip, c.requests = c.requests[left].parent, c.requests[:left]
		}
	case "exec_command_end":
		outcome = exitOutcome(event, "exit_code", outcome)
	case "patch_apply_end":
		outcome = flagOutcome(event, "success", transcript.OK, transcript.Failed)
	}
	if id := event.text("call_id"); outcome.Status != "" && id != "" {
		if event.text("status") == "declined" {
			outcome = transcript.Outcome{Status: transcript.Denied}
		}
		c.ends[id] = outcome
		c.settle(id)
	}
}

// settle gives a result its outcome, once both have been read.
func (c *codexReader) settle(id string) {
	if outcome, ended := c.ends[id]; ended && c.results[id] != nil {
		c.results[id].Outcome = outcome
		delete(c.ends, id)
	}
}
