package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

func ownedByATIF(o object) bool {
	return strings.HasPrefix(o.text("schema_version"), "ATIF-") || o.has("step_id") && o.has("source") && o.has("message")
}

func readATIF(d *draft, records []record) { readTrajectory(d, d, records) }

// readTrajectory reads a trajectory into d, and those embedded in it into
// sub-agents of root.
func readTrajectory(root, d *draft, records []record) {
	var header object
	var embedded []record
	for _, rec := range records {
		if rec.fields.has("steps") || rec.fields.has("schema_version") {
			opened := openList(rec, "subagent_trajectories")
			header, embedded = rec.fields, append(embedded, opened[1:]...)
			agent := header.object("agent")
			update(&d.Session.Model, agent.text("model_name"))
			d.enter(agent.object("extra").text("cwd"))
			d.keep(opened[0])
			continue
		}
		readATIFStep(d, rec)
	}
	// A run's sub-agents and continuations may all have its session_id.
	continuation := header.object("agent").object("extra").get("continuation_index")
	d.nameRun(header.text("session_id"), d.Session.Parent+header.text("trajectory_id")+string(continuation))
	for _, rec := range embedded {
		sub := root.subagent()
		sub.name, sub.Session.Parent = d.name, d.Session.ID
		readTrajectory(root, sub, openList(rec, "steps"))
	}
}

func readATIFStep(d *draft, rec record) {
	o := rec.fields
	source, copied := o.text("source"), o.flag("is_copied_context")
	management := o.object("extra").object("context_management")
	// The record is parted where each result starts.
	results := slices.DeleteFunc(openList(rec, "observation", "results")[1:], func(r record) bool {
		return !r.fields.has("content") && !r.fields.has("source_call_id")
	})
	end := func(i int) int {
		if i < len(results) {
			return results[i].offset
		}
		return len(rec.raw)
	}
	head := rec.slice(0, end(0))
	var s step
	switch {
	case !slices.Contains([]string{"system", "user", "agent"}, source), copied && o.has("tool_calls"):
		d.keepOther(rec, copied) // copied calls were made, and are counted, in the earlier file
		return
	case management.text("boundary") == "replace":
		summary := []string{o.content("message")}
		for _, result := range results {
			summary = append(summary, result.fields.content("content"))
		}
		d.say(rec, compaction(strings.Join(summary, "\n"), 0))
		return
	case source == "agent":
		update(&d.Session.Model, o.text("model_name"))
		s.text(transcript.Thinking, o.text("reasoning_content"))
		s.text(transcript.Message, o.content("message"))
		for _, call := range o.objects("tool_calls") {
			s.call(call.text("function_name"), call.text("tool_call_id"), call.get("arguments"))
		}
		d.answer(head, "", s...)
	case source == "system" && d.tip == nil:
		d.sayContent(head, transcript.System, "", o.get("message"))
	case source == "system" || copied && d.tip.length() > 0 && d.tip.Role != transcript.System:
		d.sayContent(head, transcript.User, transcript.Injected, o.get("message"))
	default:
		d.sayContent(head, transcript.User, "", o.get("message"))
	}
	open := s.calls()
	for i, result := range results {
		piece, r := rec.slice(result.offset, end(i+1)), result.fields
		if len(open) == 0 {
			d.sayContent(piece, transcript.User, transcript.Injected, r.get("content"))
			continue
		}
		call := max(slices.Index(open, r.text("source_call_id")), 0)
		outcome := flagOutcome(r.object("extra"), "is_error", transcript.Failed, "")
		d.sayResult(piece, cmp.Or(r.text("source_call_id"), open[call]), r.get("content")).Outcome = outcome
		open = slices.Delete(open, call, call+1)
	}
}

// atifParent gives the session that names file as its continuation or sub-agent.
// Such a file is NAME.SOMETHING.json, beside the other files of NAME.
func atifParent(file string) string {
	name := stem(file)
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || name[dot+1:] == "trajectory" {
		return ""
	}
	for _, other := range filesIn(filepath.Dir(file), ".json") {
		if stem(other) == name || !strings.HasPrefix(filepath.Base(other), name[:dot+1]) {
			continue
		}
		// Collected files are often given a prefix, which the refs lack.
		if slices.ContainsFunc(atifRefs(peek(other)), func(ref string) bool { return strings.HasSuffix(name, stem(ref)) }) {
			if parent, err := readPath(other); err == nil {
				return parent.Session.ID
			}
		}
	}
	return ""
}

// atifRefs lists the files that a trajectory refers to.
func atifRefs(o object) []string {
	refs := []string{o.text("continued_trajectory_ref")}
	for _, s := range o.objects("steps") {
		for _, result := range s.object("observation").objects("results") {
			for _, ref := range result.objects("subagent_trajectory_ref") {
				refs = append(refs, ref.text("trajectory_path"))
			}
		}
	}
	return slices.DeleteFunc(refs, func(ref string) bool { return ref == "" })
}
