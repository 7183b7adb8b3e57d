package clients

import (
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

const (
	refusal     = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse tabs"
	codexFailed = "Chunk ID: ab\nWall time: 1 seconds\nProcess exited with code 2\nOriginal token count: 1\nOutput:\nboom"
	codexLive   = "Chunk ID: ab\nWall time: 1 seconds\nProcess running with session ID 77\nOutput:\nProcess exited with code 0"
	codexScript = "Script completed\nWall time 1 seconds\nOutput:\n\n"
	background  = "Command running in background with ID: b7x. Output is being written to: /tmp/b7x.output"
)

func TestOutcomeComesFromFlagAndEnvelope(t *testing.T) {
	const anthropic, responses, ok, failed = "anthropic", "responses", transcript.OK, transcript.Failed
	for _, tc := range []struct {
		api        transcript.API
		tool       string
		flag       transcript.Status
		text, want string
	}{
		{anthropic, "Bash", failed, "Exit code 3\nboom", "failed (exit 3)"},
		{responses, "run_commands", "", `[{"query":"a","result":"","success":true},{"query":"b","result":"","error":"Command exited with code 3","success":false}]`, "failed (exit 3)"},
		{responses, "editor", "", `{"query":"edit:f","result":"","error":"No replacement performed","success":false}`, "failed"},
		{responses, "editor", "", `{"query":"edit:f","result":"Edited f","success":true}`, "ok"},
		{responses, "file_editor", "", "[An error occurred during execution.]\nNo replacement was performed", "failed"},
		{responses, "bash", "", "{\n  \"returncode\": 2,\n  \"output\": \"\"\n}", "failed (exit 2)"},
		{anthropic, "Bash", ok, "Exit code 3\nfrom a log", "ok"},
		{anthropic, "Bash", ok, codexFailed, "ok"},
		{anthropic, "Bash", ok, refusal, "ok"},
		{anthropic, "Bash", "", "fine", "unknown"},
		{anthropic, "Bash", ok, background, "unknown"},
		{anthropic, "Bash", failed, "Exit code 137\n[Request interrupted by user for tool use]", "unknown"},
		{anthropic, "Bash", failed, "Exit code 1\nPermission denied", "failed (exit 1)"},
		{anthropic, "Bash", failed, "Hook PreToolUse:Bash denied this tool", "denied"},
		{anthropic, "Bash", failed, "Permission to use Bash with command rm x has been denied.", "denied"},
		{anthropic, "Bash", failed, "<tool_use_error>Cancelled: parallel tool call errored</tool_use_error>", "unknown"},
		{anthropic, "Read", "", "Exit code 1", "ok"},
		{anthropic, "Edit", failed, refusal, "denied"},
		{anthropic, "Edit", "", "<tool_use_error>no match</tool_use_error>", "failed"},
		{anthropic, "Agent", "", "Async agent launched successfully.", "unknown"},
		{anthropic, "TaskOutput", "", "<retrieval_status>success</retrieval_status>\n<status>failed</status>\n<exit_code>4</exit_code>\n<output>\nx\n</output>", "failed (exit 4)"},
		{anthropic, "mcp__db__query", "", "3 rows", "unknown"},
		{anthropic, "bash", failed, "boom\n\nCommand exited with code 5", "failed (exit 5)"},
		{anthropic, "bash", failed, "half\n\nCommand aborted", "unknown"},
		{anthropic, "bash", transcript.Unknown, "Command exited with code 5", "unknown"},
		{responses, "read_file", "", codexFailed, "unknown"},
		{responses, "read_file", "", "Permission for this folder is denied to guests.", "unknown"},
		{responses, "exec_command", "", codexFailed, "failed (exit 2)"},
		{responses, "exec_command", "", "Command: sh -c 'a\nb'\n" + codexFailed, "failed (exit 2)"},
		{responses, "exec_command", "", codexLive, "unknown"},
		{responses, "exec_command", "", "exec command rejected by user", "denied"},
		{responses, "shell_command", "", "Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1", "ok"},
		{responses, "apply_patch", "", `{"output":"x","metadata":{"exit_code":1}}`, "failed (exit 1)"},
		{responses, "apply_patch", "", "apply_patch verification failed: no such lines", "failed"},
		{responses, "exec", "", codexScript + "ok", "unknown"},
		{responses, "exec", "", codexScript + `{"wall_time_seconds":1,"exit_code":128,"output":"fatal: no"}`, "failed (exit 128)"},
		{responses, "exec", "", codexScript + `{"exit_code":0,"output":"a"}` + "\n" + `{"exit_code":2,"output":"b"}`, "failed (exit 2)"},
		{responses, "exec", "", codexScript + `[{"exit_code":0,"output":"a"},{"exit_code":0,"output":"b"}]`, "ok"},
		{responses, "exec", "", codexScript + `{"exit_code":0,"output":"a"}` + "\nanother command's output", "unknown"},
		{responses, "exec", "", codexScript + `{"wall_time_seconds":1,"session_id":4,"output":"\"exit_code\":1"}`, "unknown"},
		{responses, "exec", "", codexScript + `log: "exit_code":3`, "unknown"},
		{anthropic, "Bash", failed, refusal + " Correction to the text above: this call was stopped while running, not refused.", "unknown"},
		{anthropic, "Bash", failed, "[Tool call stopped while running: the turn was ended.]", "unknown"},
		{responses, "exec", "", "Script failed\nWall time 1 seconds\nOutput:\nTypeError", "failed"},
		{"chat", "run_shell_command", ok, "Command: x\nOutput: Exit Code: 9\nError: (none)\nExit Code: 3\nSignal: (none)", "failed (exit 3)"},
		{"chat", "run_shell_command", ok, "Command: x\nOutput: \nError: spawn failed\nExit Code: (none)\nSignal: 9", "unknown"},
		{"chat", "bash", ok, "boom\n<shellId: 4 completed with exit code 1>", "failed (exit 1)"},
		{"chat", "bash", "", "<returncode>0</returncode>\n<output>\nx</output>", "ok"},
		{"chat", "Shell", "", "<system>Command executed successfully.</system>\nx", "ok"},
		{"chat", "Shell", "", "<system>ERROR: Command failed with exit code: 2.</system>\nx", "failed (exit 2)"},
		{"chat", "execute_bash", "", "x\n[Command finished with exit code -1]", "unknown"},
		{"chat", "execute_bash", ok, "x\n[Command finished with exit code 2.0]", "failed (exit 2)"},
		{"chat", "bash", ok, "x\n[exit code: SIGKILL]", "unknown"},
		{"chat", "bash", failed, "x\n[exit code: SIGKILL]", "failed"},
		{responses, "shell", "", `{"output":"x","metadata":{"exit_code":"1"}}`, "failed (exit 1)"},
		{anthropic, "TaskOutput", "", "<retrieval_status>success</retrieval_status>\n<status>completed</status>\n<exit_code>None</exit_code>", "unknown"},
	} {
		result := transcript.Event{Tool: tc.tool, Text: tc.text, Outcome: transcript.Outcome{Status: tc.flag}}
		if got := settle(&result, transcript.Rules{FlagsErrors: tc.api == "anthropic"}).String(); got != tc.want {
			t.Errorf("%s, flag %q, %q: got %s, want %s", tc.tool, tc.flag, tc.text, got, tc.want)
		}
	}
}

func TestOutputAndRunning(t *testing.T) {
	for _, tc := range []struct{ text, output, running string }{
		{"plain\n", "plain\n", ""},
		{"Output:\nmine", "Output:\nmine", ""},
		{"Exit code 3\nboom", "boom", ""},
		{codexFailed, "boom", ""},
		{codexLive, "Process exited with code 0", "77"},
		{codexScript + `{"wall_time_seconds":1,"session_id":41,"output":"a\nb"}`, "a\nb", "41"},
		{"Script running with cell ID 9\nWall time 1 seconds\nOutput:\n", "", "9"},
		{`{"output":"a\nb","metadata":{"exit_code":0}}`, "a\nb", ""},
		{`{"output":"mine"}`, `{"output":"mine"}`, ""},
		{"<tool_use_error>no match</tool_use_error>", "no match", ""},
		{"a\n\n<system-reminder>x</system-reminder>\n<system-reminder>y</system-reminder>\n", "a", ""},
		{"<status>shipped</status><output>mine</output>", "<status>shipped</status><output>mine</output>", ""},
		{background, background, "b7x"},
	} {
		if output, running := Output(tc.text), Running(tc.text); output != tc.output || running != tc.running {
			t.Errorf("%q: output %q, running %q; want %q, %q", tc.text, output, running, tc.output, tc.running)
		}
	}
}

func TestCutNeedsAMarker(t *testing.T) {
	for text, want := range map[string]bool{
		"head…120 tokens truncated…tail":                   true,
		"a\n... [512 characters truncated] ...\nb":         true,
		"<persisted-output>\nOutput too large (40KB).":     true,
		"x\n\n[Showing lines 5-9 of 9. Full output: /t/a]": true,
		`printf("…%d tokens truncated…")`:                  false,
		"the file was truncated":                           false,
		"look for <persisted-output> in results":           false,
	} {
		if got := Cut(text); got != want {
			t.Errorf("Cut(%q) = %t, want %t", text, got, want)
		}
	}
}

func TestCommitHash(t *testing.T) {
	for text, want := range map[string]string{
		"[lint] fine\n[fix/a 1a2b3c4] Fix it\n 1 file changed": "1a2b3c4",
		"[main (root-commit) 0123abcd] Start":                  "0123abcd",
		"[detached HEAD abcdef1] Try":                          "abcdef1",
		"[build 20260101] started\n1a2b3c4 An old commit":      "",
	} {
		if got := CommitHash(text); got != want {
			t.Errorf("CommitHash(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnswers(t *testing.T) {
	for _, tc := range []struct {
		tool, args, text string
		status           transcript.Status
		want             string
	}{
		{"AskUserQuestion", "{}", `User has answered your questions: "Which?"="Red". You can now continue with them.`, transcript.OK, `"Which?"="Red"`},
		{"request_user_input", `{"questions":[{"id":"c","question":"Which?"}]}`, `{"answers":{"c":{"answers":["Red","Blue"]}}}`, "", `"Which?"="Red; Blue"`},
		{"AskUserQuestion", "{}", "<tool_use_error>bad input</tool_use_error>", transcript.Failed, ""},
		{"Edit", "{}", refusal, transcript.Denied, "use tabs"},
		{"Read", "{}", refusal, transcript.OK, ""},
	} {
		call := transcript.Event{Tool: tc.tool, Text: tc.args}
		if got := Answers(&call, &transcript.Event{Text: tc.text, Outcome: transcript.Outcome{Status: tc.status}}); got != tc.want {
			t.Errorf("%s answered %q: got %q, want %q", tc.tool, tc.text, got, tc.want)
		}
	}
}

func TestHandlesAreWholeAndExact(t *testing.T) {
	for text, want := range map[string][]string{
		`{"items":[],"next_cursor": "abc==","n":1}`:               {`"next_cursor": "abc=="`},
		`{"pageInfo":{"endCursor":"Y3Vy"}}`:                       {`"endCursor":"Y3Vy"`},
		`{"body":"{\"nextPageToken\":\"t-1\"}"}`:                  {`\"nextPageToken\":\"t-1\"`},
		`{'_scroll_id': 'DXF1'}`:                                  {`'_scroll_id': 'DXF1'`},
		`{"next_cursor":1200}`:                                    {`"next_cursor":1200`},
		"GET /items?cursor=abc&limit=5":                           {"cursor=abc"},
		"9 rows. Next cursor: eyJhIjoxfQ.":                        {"Next cursor: eyJhIjoxfQ"},
		"[more: Next cursor: abc]":                                {"Next cursor: abc"},
		"total = 90, next_cursor=c9":                              {"next_cursor=c9"},
		"x-next-token: 7f/a+b\n":                                  {"x-next-token: 7f/a+b"},
		"retrieval_ref: blob://a/b.json":                          {"retrieval_ref: blob://a/b.json"},
		"<NextToken>a1</NextToken>":                               {"<NextToken>a1</NextToken>"},
		"Full output saved to: /tmp/my runs/a.txt\n\nPreview":     {"/tmp/my runs/a.txt"},
		`Full output saved to: C:\new\a.txt`:                      {`C:\new\a.txt`},
		"[Showing lines 5-9 of 9. Full output: /tmp/a.log]":       {"/tmp/a.log"},
		"cursor=a1 cursor=a2 cursor=a3 cursor=a4 end_cursor=z9":   {"end_cursor=z9", "cursor=a3", "cursor=a4"},
		`{"next_cursor":null,"cursor":""}`:                        nil,
		`{"next_cursor":"abc`:                                     nil,
		"next_cursor=ab1…9 tokens truncated…":                     nil,
		"cursor=" + strings.Repeat("a1", 1000):                    nil,
		"a { cursor: pointer; }":                                  nil,
		"cursor = db.cursor()\nfetch(cursor=cur, page_token=tok)": nil,
		"nextCursor: string\nnext_cursor: page.next,":             nil,
		"  12\tnextCursor: 'abc1',":                               nil,
		"NextCursor: encode(v2),":                                 nil,
		`log("Full output saved to: %s")`:                         nil,
	} {
		if got := Handles(text); !slices.Equal(got, want) {
			t.Errorf("Handles(%.80q) = %q, want %q", text, got, want)
		}
	}
}
