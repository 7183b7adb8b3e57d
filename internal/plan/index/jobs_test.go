package index_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

// indexOf folds all of steps. Each is a tool, its arguments and its result, or a message in the user's role.
func indexOf(steps ...[]string) string {
	var entries []*transcript.Entry
	var tracker clients.Tracker
	add := func(role transcript.Role, ev transcript.Event) {
		e := &transcript.Entry{Role: role, Events: []transcript.Event{ev}}
		e.Seal(fmt.Sprint(len(entries)), transcript.ID{})
		tracker.Annotate(e)
		entries = append(entries, e)
	}
	for _, step := range steps {
		if len(step) == 1 {
			add(transcript.User, transcript.Event{Kind: transcript.Message, Text: step[0]})
			continue
		}
		add(transcript.Assistant, transcript.Event{Kind: transcript.Call, Tool: step[0], Text: step[1]})
		add(transcript.Tool, transcript.Event{Kind: transcript.Result, Text: step[2]})
	}
	return new(index.Journal).Write(index.Input{Entries: entries, To: len(entries), Tokens: 2000, Count: tokens.Estimate})
}

func TestIndexSaysHowWorkEnded(t *testing.T) {
	const (
		open   = "Background work"
		script = "Script completed\nWall time 1 seconds\nOutput:\n"
		commit = `text(await tools.exec_command({cmd:"git commit -m 'Mend it'"}))`
	)
	agent := []string{"Agent", `{"description":"Audit"}`, "Async agent launched successfully.\nagentId: a71 (internal)"}
	command := []string{"Bash", `{"command":"make"}`, "Command running in background with ID: b9. Output is being written to: /tmp/b9"}
	spawn := []string{"spawn_agent", `{"message":"Audit"}`, `{"agent_id":"01-9d"}`}
	process := []string{"exec_command", `{"cmd":"git commit -m 'Mend it'"}`, "Wall time: 1 seconds\nProcess running with session ID 77\nOutput:\n"}
	notice := func(id, status, rest string) string {
		return "<task-notification>\n<task-id>" + id + "</task-id>\n<status>" + status + "</status>\n" + rest + "\n</task-notification>"
	}
	report := notice("a71", "completed", "<result>Refunds are skipped.</result>")
	for name, tc := range map[string]struct {
		steps     [][]string
		want, not string
	}{
		"running agent":     {[][]string{agent}, "\na71: r-", "ended at"},
		"running command":   {[][]string{command}, "\nb9: r-", "ended at"},
		"monitor's event":   {[][]string{command, {notice("b9", "running", "")}}, open, "ended at"},
		"report":            {[][]string{agent, {report}}, ": Refunds are skipped.", open},
		"report in result":  {[][]string{agent, {"Bash", `{"command":"ls"}`, "a\n<system-reminder>\n" + report + "\n</system-reminder>"}}, "Audit → ok", open},
		"report in a file":  {[][]string{agent, {"Read", `{"file_path":"log"}`, report}}, open, "Audit → ok"},
		"failed command":    {[][]string{command, {notice("b9", "failed", `<summary>Background command "make" failed with exit code 2</summary>`)}}, "make → failed (exit 2)", open},
		"stopped":           {[][]string{command, {"TaskStop", `{"task_id":"b9"}`, "Stopped."}}, "make → unknown", open},
		"Codex running":     {[][]string{spawn}, "\n01-9d: r-", "ended at"},
		"Codex notified":    {[][]string{spawn, {"<subagent_notification>\n" + `{"agent_path":"01-9d","status":{"completed":"All sound."}}` + "\n</subagent_notification>"}}, ": All sound.", open},
		"Codex waited":      {[][]string{spawn, {"wait_agent", `{}`, `{"status":{"01-9d":{"errored":"No quota."}}}`}}, "Audit → failed", open},
		"polled commit":     {[][]string{process, {"write_stdin", `{"session_id":77}`, "Wall time: 1 seconds\nProcess exited with code 1\nOutput:\n"}}, "failed (exit 1)", "Commits"},
		"failed commit":     {[][]string{{"exec", commit, script + `{"wall_time_seconds":1,"exit_code":128,"output":"locked"}`}}, "failed (exit 128)", "Commits"},
		"commit, no code":   {[][]string{{"exec", commit, script + "fatal: Unable to create index.lock"}}, "→ unknown", "Commits"},
		"successful commit": {[][]string{{"exec", commit, script + `{"exit_code":0,"output":"[main 12ab34c] Mend it"}`}}, "12ab34c Mend it", open},
	} {
		if got := indexOf(tc.steps...); !strings.Contains(got, tc.want) || strings.Contains(got, tc.not) {
			t.Errorf("%s: want %q and not %q in:%s", name, tc.want, tc.not, got)
		}
	}
}
