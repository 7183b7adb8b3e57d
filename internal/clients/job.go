package clients

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/transcript"
)

// Started gives the id of the background agent or command that a result says is
// at work, or "".
func Started(tool, resultText string) string {
	text, class := bare(resultText), ClassOf(tool)
	if class == Shell {
		return Running(text)
	}
	if tool == "spawn_agent" {
		return field(object(text), "agent_id", "task_name").Str
	}
	if !startsJob(tool, text) {
		return ""
	}
	isID := func(c byte) bool { return isName(c) || c == '@' }
	for _, label := range []string{"agentId: ", "agent_id: ", "task_id: ", "(task "} {
		if _, rest, ok := strings.Cut(text, label); ok {
			return leading(rest, isID)
		}
	}
	line := firstLine(text) // "Monitor started: what it watches (id)"
	return leading(line[strings.LastIndexByte(line, '(')+1:], isID)
}

func startsJob(tool, text string) bool {
	return (ClassOf(tool) == Agent || strings.EqualFold(tool, "Monitor")) && hasPrefix(text, known.backgrounded...)
}

// Ending is a client's word that a background agent or command is over.
type Ending struct {
	ID      string
	Outcome transcript.Outcome // unknown if it was stopped
	Report  string             // what it reported, or the client's summary
}

// Endings reads the notifications in a message that is not the agent's.
func Endings(text string) (endings []Ending) {
	for _, kind := range notifications {
		for rest := text; ; {
			before, after, found := strings.Cut(rest, "<"+kind.tag+">")
			if !found {
				break
			}
			var body string
			name, _, _ := strings.Cut(kind.tag, " ")
			body, rest, found = strings.Cut(after, "</"+name+">")
			// A tag in the middle of a sentence is a quotation.
			if found && (before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ">")) {
				endings = append(endings, kind.read(body)...)
			}
		}
	}
	return endings
}

var notifications = []struct {
	tag  string // with its attributes
	read func(body string) []Ending
}{
	{"task-notification", taskEnding}, {"bash-notification", taskEnding},
	{"subagent_notification", subagentEnding}, {"system_notification", sentenceEnding},
	{`teammate-message teammate_id="system"`, teammateEnding},
}

// stoppers are the tools that end a background agent or command.
var stoppers = setOf(`TaskStop task_stop KillShell KillBash close_agent stop_bash stop_powershell stop_agent`)

// EndingsIn reads what a result says has ended: the notifications that the client
// appended to it, and the answer of a tool that waits for such work or stops it.
func EndingsIn(call, result *transcript.Event) []Ending {
	text := bare(result.Text)
	endings := Endings(result.Text[len(text):])
	switch {
	case call == nil || result.Outcome.Status == transcript.Denied:
	case stoppers[call.Tool] && result.Outcome.Status != transcript.Failed:
		id := field(object(call.Text), "task_id", "shell_id", "shellId", "agent_id", "target", "id").String()
		endings = append(endings, Ending{ID: id, Outcome: unknown, Report: "stopped"})
	case call.Tool == "wait_agent" || call.Tool == "wait":
		object(text).Get("status").ForEach(func(id, status gjson.Result) bool {
			endings = append(endings, codexEnding(id.Str, status)...)
			return true
		})
	}
	return endings
}

// endedAs reads a client's word for the state of a task. It reports false for one that goes on.
func endedAs(status string) (transcript.Outcome, bool) {
	switch status {
	case "completed":
		return transcript.Outcome{Status: transcript.OK}, true
	case "failed", "errored":
		return transcript.Outcome{Status: transcript.Failed}, true
	case "killed", "stopped", "cancelled", "shutdown", "not_found":
		return unknown, true
	}
	return unknown, false
}

// taskEnding reads the notification of Claude Code and Qwen Code.
func taskEnding(body string) []Ending {
	head, report, _ := strings.Cut(body, "<result>") // a report may hold any tags
	if end := strings.LastIndex(report, "</result>"); end >= 0 {
		report = report[:end]
	}
	outcome, ended := endedAs(element(head, "status"))
	if !ended {
		return nil
	}
	summary := element(head, "summary")
	// The summary quotes the command's description first, and the exit code after it.
	_, stated, _ := strings.Cut(summary[strings.LastIndexByte(summary, '"')+1:], "exit code ")
	if exit, ok := exited(cmp.Or(element(head, "exit-code"), leading(stated, isDigit))); ok && exit.Status == outcome.Status {
		outcome = exit
	}
	return []Ending{{cmp.Or(element(head, "task-id"), element(head, "shell-id")), outcome, cmp.Or(strings.TrimSpace(report), summary)}}
}

// teammateEnding reads Claude Code's word that a teammate has shut down. It
// gives the name alone, without the "@team" that ends the teammate's id.
func teammateEnding(body string) []Ending {
	doc := object(strings.TrimSpace(body))
	name, ended := strings.CutSuffix(doc.Get("message").Str, " has shut down.")
	if !ended || doc.Get("type").Str != "teammate_terminated" {
		return nil
	}
	return []Ending{{ID: name, Outcome: unknown, Report: "shut down"}}
}

func subagentEnding(body string) []Ending {
	doc := object(strings.TrimSpace(body))
	return codexEnding(field(doc, "agent_path", "agent_id").Str, doc.Get("status"))
}

// codexEnding reads a status that is a word, or an object with the report under that word.
func codexEnding(id string, status gjson.Result) []Ending {
	word, report := status.Str, ""
	if status.IsObject() {
		status.ForEach(func(key, value gjson.Result) bool {
			word, report = key.Str, value.Str
			return false
		})
	}
	if outcome, ended := endedAs(word); ended {
		return []Ending{{id, outcome, report}}
	}
	return nil
}

// sentenceEnding reads Copilot CLI's notification, which is prose.
func sentenceEnding(body string) []Ending {
	body = strings.TrimSpace(body)
	id := cmp.Or(between(body, "(shellId: ", ")"), between(body, `Agent "`, `"`))
	_, code, _ := strings.Cut(body, "exit code ")
	outcome, ended := exited(leading(code, isDigit))
	switch {
	case ended:
	case contains(body, "has completed successfully"):
		outcome, ended = endedAs("completed")
	case contains(body, "has failed"):
		outcome, ended = endedAs("failed")
	}
	if !ended {
		return nil
	}
	return []Ending{{ID: id, Outcome: outcome}}
}
