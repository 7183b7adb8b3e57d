package source

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestExitCodeIsReadHoweverItIsWritten(t *testing.T) {
	// Each record answers a call, and its flag says that all went well.
	const (
		sdk     = `{"id":"a","timestamp":"2026-01-02T03:04:08","source":"environment","kind":"ObservationEvent","tool_call_id":"1",`
		classic = `{"id":1,"source":"agent","action":"edit","args":{}}` + "\n" + `{"id":2,"source":"agent","observation":"edit","cause":1,`
	)
	for format, text := range map[string]string{
		"openhands":          sdk + `"observation":{"content":"x","is_error":false,"exit_code":CODE}}`,
		"openhands metadata": sdk + `"observation":{"content":"x","is_error":false,"exit_code":null,"metadata":{"exit_code":CODE}}}`,
		"openhands classic":  classic + `"content":"x","extras":{"exit_code":CODE}}`,
		"opencode":           strings.NewReplacer(`"exit":2`, `"exit":CODE`, `"tool":"bash"`, `"tool":"make"`).Replace(fixtureOf(t, "opencode").text),
		"mini-swe-agent": `{"role":"assistant","content":"","extra":{"actions":[{"command":"make"}]}}` + "\n" +
			`{"role":"exit","content":"x","extra":{"exit_status":"Submitted","returncode":CODE}}`,
		"codex": `{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"x"}}` + "\n" +
			`{"type":"event_msg","payload":{"type":"exec_command_end","call_id":"1","exit_code":CODE}}`,
	} {
		for code, want := range map[string]string{
			`2`: "failed (exit 2)", `2.0`: "failed (exit 2)", `"2"`: "failed (exit 2)", `" 2.0"`: "failed (exit 2)",
			`0.0`: "ok", `"0"`: "ok",
			`0.5`: "unknown", `"SIGKILL"`: "unknown", `"NaN"`: "unknown", `1e99`: "unknown", `true`: "unknown",
		} {
			got := "no result"
			for _, e := range mustRead(t, strings.Replace(text, "CODE", code, 1)).Entries {
				if result := firstEvent(e, transcript.Result); result != nil && got == "no result" {
					got = result.Outcome.String()
				}
			}
			if got != want {
				t.Errorf("%s with exit code %s: got %s, want %s", format, code, got, want)
			}
		}
	}
}

func TestUnreadableExitCodeKeepsAFailure(t *testing.T) {
	text := strings.Replace(fixtureOf(t, "openhands").text, `"is_error":false,"exit_code":2`, `"is_error":true,"exit_code":"SIGKILL"`, 1)
	if got := outline(mustRead(t, text).Path); !strings.Contains(got, "result terminal failed: no rule") {
		t.Errorf("path =\n%s\nwant the terminal's result to have failed", got)
	}
}

func TestPiCommandShowsItsExitCode(t *testing.T) {
	for code, want := range map[string]string{
		`2.0`: "\nCommand exited with code 2", `"2"`: "\nCommand exited with code 2", `"SIGKILL"`: "\nCommand exited with code SIGKILL",
		`0.0`: "", `null`: "",
	} {
		path := mustRead(t, `{"type":"message","message":{"role":"bashExecution","command":"make","output":"x","exitCode":`+code+`}}`).Path
		if got := path[0].Events[0].Text; got != "$ make\nx"+want {
			t.Errorf("exit code %s: text = %q, want it to end in %q", code, got, want)
		}
	}
}
