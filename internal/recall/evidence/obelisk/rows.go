package obelisk

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// sources has the agents that Obelisk names in another way.
var sources = map[string]string{"claude-code": "claude", "dsh": "deepseek", "copilot-cli": "copilot"}

func sourceOf(agent string) string {
	if source, ok := sources[agent]; ok {
		return source
	}
	return agent
}

func agentOf(source string) string {
	for agent, name := range sources {
		if name == source {
			return agent
		}
	}
	return source
}

// row is a message, or a call with its result, as query.js selects it.
type row struct {
	Session, Source, Folder, Ended string
	Message, Time, Role, Text      string
	Tool, Call, Input, File        string
	Output                         *string
	Failed                         int
}

// decode groups the rows, which come latest first, into sessions. A row that
// disagrees with the others of its session about whose it is, is dropped.
func decode(output []byte) (logs []store.Log, rows int, err error) {
	var answer struct{ Rows []row }
	if json.Unmarshal(output, &answer) != nil || answer.Rows == nil {
		return nil, 0, errors.New("its answer is not the JSON that the query returns")
	}
	places := map[string]int{}
	for _, r := range answer.Rows {
		s := transcript.Session{ID: strings.TrimPrefix(r.Session, r.Source+":"), Agent: agentOf(r.Source), Folder: r.Folder, Updated: timeOf(r.Ended)}
		at, known := places[s.ID]
		if !known {
			at, places[s.ID], logs = len(logs), len(logs), append(logs, store.Log{Session: s})
		}
		if log := &logs[at]; log.Session.Agent == s.Agent && log.Session.Folder == s.Folder {
			log.Entries = append(log.Entries, r.entries()...)
		}
	}
	logs = slices.DeleteFunc(logs, func(log store.Log) bool { return log.Session.ID == "" || log.Session.Folder == "" })
	for _, log := range logs {
		slices.Reverse(log.Entries)
		var tracker clients.Tracker
		var parent transcript.ID
		for _, e := range log.Entries {
			ref := e.Events[0].Ref
			e.Seal(log.Session.ID, parent)
			e.Events[0].Ref, parent = ref, e.ID
			tracker.Annotate(e)
		}
	}
	slices.SortStableFunc(logs, func(a, b store.Log) int { return b.Session.Updated.Compare(a.Session.Updated) })
	return logs, len(answer.Rows), nil
}

// entries gives a result before its call, as the rows are in reverse.
func (r row) entries() (entries []*transcript.Entry) {
	add := func(role transcript.Role, ev transcript.Event) {
		// Our store does not hold the event, so its name must not look like one of our refs.
		ev.Ref = transcript.Ref("obelisk:" + textutil.Clip(textutil.OneLine(redact.Text(r.Message)), 100))
		entries = append(entries, &transcript.Entry{Role: role, Time: timeOf(r.Time), Events: []transcript.Event{ev}})
	}
	if r.Tool == "" {
		if role := transcript.Role(r.Role); role == transcript.User || role == transcript.Assistant {
			add(role, transcript.Event{Kind: transcript.Message, Text: r.Text})
		}
		return entries
	}
	if r.Output != nil {
		result := transcript.Event{Kind: transcript.Result, CallID: r.Call, Text: *r.Output}
		switch {
		case r.Failed != 0:
			result.Outcome.Status = transcript.Failed
		case r.Source == "claude": // for other clients, Obelisk has no flag to copy
			result.Outcome.Status = transcript.OK
		}
		add(transcript.Tool, result)
	}
	input := r.Input
	if text, err := strconv.Unquote(input); err == nil { // the input of a free-form tool
		input = text
	} else if r.File != "" && !json.Valid([]byte(input)) { // a long edit, cut short
		input = `{"file_path":` + string(rawjson.Quote(r.File)) + `}`
	}
	add(transcript.Assistant, transcript.Event{Kind: transcript.Call, CallID: r.Call, Tool: r.Tool, Text: input})
	return entries
}

// timeOf gives the zero time, which evidence reports as unknown, for text that is no time.
func timeOf(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}
