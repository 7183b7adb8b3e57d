package source

import (
	"crypto/md5" //nolint:gosec // Kimi names a folder by it
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

var (
	kimiSessionID = textutil.Pattern(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	kimiFolder    = textutil.Pattern("current working directory is `([^`\n]+)`")
)

func ownedByKimi(o object) bool {
	return isKimiContext(o) || isKimiWire(o) || isKimiCode(o) || o.text("type") == "metadata" && o.has("protocol_version")
}

func isKimiContext(o object) bool {
	return slices.Contains([]string{"_system_prompt", "_checkpoint", "_usage"}, o.text("role"))
}

// readKimi reads kimi-cli's context or wire log, or kimi-code's wire log.
func readKimi(d *draft, records []record) {
	holds := func(is func(object) bool) bool {
		return slices.ContainsFunc(records, func(rec record) bool { return is(rec.fields) })
	}
	folderHash := nameKimiSession(d)
	switch {
	case holds(isKimiContext):
		for _, rec := range records {
			readKimiContext(d, rec)
		}
	case holds(isKimiWire):
		readKimiWire(d, records)
	default:
		readKimiCode(d, records)
	}
	if len(folderHash) == 2*md5.Size {
		d.recoverFolder(folderHash, func(folder []byte) []byte {
			sum := md5.Sum(folder) //nolint:gosec // as above
			return sum[:]
		})
	}
}

// nameKimiSession reads FOLDER/SESSION/[agents|subagents/AGENT/]FILE, and gives
// FOLDER. A session's files disagree, so each but its wire log adds its own name.
func nameKimiSession(d *draft) string {
	path := d.place()
	if path == "" {
		return ""
	}
	dir, file := filepath.Dir(path), filepath.Base(path)
	agent := "main"
	if group := filepath.Base(filepath.Dir(dir)); group == "agents" || group == "subagents" {
		agent, dir = filepath.Base(dir), filepath.Dir(filepath.Dir(dir))
	}
	s := &d.Session
	s.ID = filepath.Base(dir)
	if !kimiSessionID().MatchString(s.ID) {
		s.ID = placeID(dir)
	}
	if agent != "main" {
		s.ID, s.Parent = s.ID+"/"+agent, s.ID
	}
	if file != "wire.jsonl" {
		s.ID += "/" + strings.TrimSuffix(file, ".jsonl")
	}
	return filepath.Base(filepath.Dir(dir))
}

func readKimiContext(d *draft, rec record) {
	o := rec.fields
	if o.text("role") == "_system_prompt" {
		readKimiPrompt(d, rec, o.text("content"))
		return
	}
	e := kimiMessage(o)
	if e == nil {
		d.keepOther(rec, isKimiContext(o) || o.text("role") == "assistant")
		return
	}
	switch first := &e.Events[0]; {
	case e.Role == transcript.User:
		e.Compacts = originOf(e) == transcript.Summary
	case e.Role != transcript.Tool:
	case strings.HasPrefix(first.Text, "<system>ERROR"):
		first.Outcome.Status = transcript.Failed
	case strings.HasPrefix(first.Text, "<system>"):
		first.Outcome.Status = transcript.OK
	}
	d.say(rec, e)
}

func readKimiPrompt(d *draft, rec record, prompt string) {
	if m := kimiFolder().FindStringSubmatch(prompt); m != nil && d.folder == "" {
		d.enter(m[1])
	}
	d.say(rec, newEntry(transcript.System, transcript.Event{Kind: transcript.Message, Text: prompt}))
}

// kimiMessage reads a message of either product, or gives nil.
func kimiMessage(o object) *transcript.Entry {
	switch role := o.text("role"); role {
	case "user", "system":
		return newEntry(codec.Role(role), codec.Whole(transcript.Message, o.get("content")))
	case "tool":
		result := codec.Whole(transcript.Result, o.get("content"))
		result.CallID = o.text("tool_call_id") + o.text("toolCallId")
		result.Outcome = flagOutcome(o, "isError", transcript.Failed, transcript.OK)
		return newEntry(transcript.Tool, result)
	case "assistant":
		events := appendText(nil, transcript.Message, o.text("content"))
		for _, part := range rawjson.AsArray(o.get("content")) {
			events = append(events, kimiPart(part)...)
		}
		for _, call := range slices.Concat(o.objects("tool_calls"), o.objects("toolCalls")) {
			events = append(events, kimiCall(call))
		}
		if len(events) > 0 {
			return newEntry(transcript.Assistant, events...)
		}
	}
	return nil
}

func kimiPart(raw []byte) []transcript.Event {
	switch part := rawjson.AsObject(raw); part.Text("type") {
	case "think":
		return appendText(nil, transcript.Thinking, part.Text("think"))
	case "text":
		return appendText(nil, transcript.Message, part.Text("text"))
	default:
		return []transcript.Event{codec.Block(part)}
	}
}

func kimiCall(call object) transcript.Event {
	function := call
	if call.has("function") {
		function = call.object("function")
	}
	return callEvent(call.text("id"), function.text("name"), function.get("arguments"))
}
