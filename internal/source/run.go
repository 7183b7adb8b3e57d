package source

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// readRuns reads records as f does, after opening each document that holds a
// whole run under f.list. Runs after the first become sessions of their own.
func (f format) readRuns(d *draft, records []record) {
	if f.list == "" {
		f.read(d, records)
		return
	}
	into, opened := d, false
	var run []record
	for _, rec := range records {
		if !f.holdsRun(rec) {
			run = append(run, rec)
			continue
		}
		if opened {
			f.read(into, run)
			into, run = d.subagent(), nil
			into.name = d.name
		}
		run, opened = append(run, openList(rec, f.list)...), true
	}
	f.read(into, run)
}

// holdsRun reports whether rec is one of f's documents, even if it is cut off.
func (f format) holdsRun(rec record) bool {
	if f.list == "" {
		return false
	}
	o := intactMembers(rec)
	return o.has(f.list) && f.owns(o)
}

// intactMembers gives rec's members up to any damage, with an empty list for
// the one that breaks off.
func intactMembers(rec record) object {
	if rec.damage == "" || rec.raw[0] != '{' {
		return rec.fields
	}
	var o object
	for s := (splitter{text: rec.raw, pos: 1}); ; {
		key, ok := s.key()
		if !ok {
			return o
		}
		end, err := valueEnd(s.text, s.pos)
		if err != nil || rawjson.Validate(s.text[s.pos:end]) != nil {
			return append(o, rawjson.Member{Key: key, Value: []byte("[]")})
		}
		o, s.pos = append(o, rawjson.Member{Key: key, Value: s.text[s.pos:end]}), end
	}
}

// seekValue stops at the value that a path of keys leads to in rec.
func seekValue(rec record, path ...string) (splitter, bool) {
	s := splitter{text: rec.raw, line: rec.line}
	for _, want := range path {
		if s.pos == len(s.text) || s.text[s.pos] != '{' {
			return s, false
		}
		s.pos++
		for key, ok := s.key(); key != want; key, ok = s.key() {
			end, err := valueEnd(s.text, s.pos)
			if !ok || err != nil {
				return s, false
			}
			s.moveTo(end)
		}
	}
	return s, true
}

// openList gives rec with the list at path emptied, and then the list's records.
// Their offsets are into rec.
func openList(rec record, path ...string) []record {
	s, ok := seekValue(rec, path...)
	if !ok || !s.opensArray() {
		return []record{rec}
	}
	head := rec.raw[:s.pos]
	s.pos, s.inArray = s.pos+1, true
	items, err := s.run(nil)
	if err != nil {
		return []record{rec}
	}
	frame := record{raw: slices.Concat(head, []byte("[]"), rec.raw[s.pos:]), line: rec.line, damage: rec.damage}
	frame.fields = intactMembers(frame)
	if rec.damage == "" {
		frame.fields = parseObject(frame.raw)
	} else if slices.ContainsFunc(items, func(item record) bool { return item.damage != "" }) {
		frame.damage = "" // the damaged record reports it, with a better line
	}
	return append([]record{frame}, items...)
}

// slice gives the stretch of rec that one of its several entries holds.
func (rec record) slice(from, to int) record {
	rec.raw = rec.raw[from:to:to]
	return rec
}

// nameRun names a run that has no id of its own, or one that others may share.
// Runs of one task can open with the very same words, so unless the opening has
// a time in it, the file's path counts too.
func (d *draft) nameRun(label, salt string) {
	opening := slices.IndexFunc(d.nodes, func(n *node) bool { return n.Role == transcript.Assistant })
	if opening < 0 || d.nodes[opening].Time.IsZero() {
		path, _ := filepath.Abs(d.name)
		salt += "\x00" + path
	}
	sum := sha256.Sum256([]byte(d.openingHash() + salt))
	d.Session.ID = strings.TrimPrefix(label+"-"+hex.EncodeToString(sum[:8]), "-")
}

var benchmarkTask = textutil.Pattern(`^([\w-]+)__([\w.-]+)-\d+$`)

// nameTask names a run after its task. A SWE-bench task's name also gives the
// repository, which the folder does not: they all run in /testbed.
func (d *draft) nameTask(task string) {
	if name, _, ok := strings.Cut(filepath.Base(d.name), ".traj"); ok && task == "" {
		task = name
	}
	if m := benchmarkTask().FindStringSubmatch(task); m != nil && d.Session.Repo == "" {
		d.Session.Repo = "github.com/" + m[1] + "/" + m[2]
	}
	d.nameRun(task, "")
}
