package clients

import (
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func TestResultsPairWithTheLatestReplyAndItsFirstOpenCall(t *testing.T) {
	// A step is "user", "call ID TOOL [REPLY]" or "result ID"; want names each result's tool.
	for name, tc := range map[string]struct{ steps, want string }{
		"out of order":           {"call 1 a,call 2 b,result 2,result 1", "b,a"},
		"repeated in a reply":    {"call 1 a,call 1 b,result 1,result 1", "a,b"},
		"empty ids":              {"call  a,call  b,result ,result ", "a,b"},
		"earlier one unanswered": {"call 1 a,user,call 1 b,result 1,result 1", "b,a"},
		"answered twice":         {"call 1 a,result 1,result 1", "a,"},
		"no call":                {"result 1", ""},
		"interleaved reply":      {"call 1 a m,call 2 b m,result 2,call 1 c m,result 1,result 1", "b,a,c"},
		"adjacent replies":       {"call 1 a m,call 1 b n,result 1", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker Tracker
			var parent transcript.ID
			var got []string
			toolOf := map[transcript.ID]string{}
			for step := range strings.SplitSeq(tc.steps, ",") {
				f := append(strings.Split(step, " "), "", "", "")
				e := transcript.Entry{Role: transcript.User, Reply: f[3], Rules: transcript.Rules{SplitReplies: true}, Events: []transcript.Event{
					{Kind: transcript.Kind(f[0]), CallID: f[1], Tool: f[2]},
				}}
				if f[0] == "call" {
					e.Role = transcript.Assistant
				}
				e.Seal("s", parent)
				parent, toolOf[e.ID] = e.ID, f[2]
				tracker.Annotate(&e)
				if ev := e.Events[0]; ev.Kind == transcript.Result {
					got = append(got, ev.Tool)
					if toolOf[ev.Call] != ev.Tool || ev.Call.IsZero() != (ev.Tool == "") {
						t.Errorf("result of %q points at a call of %q", ev.Tool, toolOf[ev.Call])
					}
				}
			}
			if want := strings.Split(tc.want, ","); !slices.Equal(got, want) {
				t.Errorf("paired with %q, want %q", got, want)
			}
		})
	}
}

func TestOriginAndWords(t *testing.T) {
	const same = "="
	for _, tc := range []struct {
		text   string
		origin transcript.Origin
		words  string
	}{
		{"fix the build", transcript.Typed, same},
		{"", transcript.Typed, ""},
		{"<task>port it</task>", transcript.Typed, same},
		{"<skill>juggling</skill>", transcript.Typed, same},
		{"why is <system-reminder>x</system-reminder> here?", transcript.Typed, same},
		{"<system-reminder> shows up in my logs", transcript.Typed, same},
		{"<command-name> is a tag I saw", transcript.Typed, same},
		{"parse\n```\n<system-reminder>x</system-reminder>\n```", transcript.Typed, same},
		{"<system-reminder>a</system-reminder>\ngo on\n<system-reminder>\nb\n</system-reminder>", transcript.Typed, "go on"},
		{"<ide_opened_file>a.go</ide_opened_file>rename it", transcript.Typed, "rename it"},
		{"<image name=[Image #1]>\n</image>\ncentre it", transcript.Typed, "centre it"},
		{"<image name=[Image #1]>\n</image>", transcript.Typed, ""},
		{`<image name=[Image #1] path="/tmp/a.png">`, transcript.Typed, ""},
		{"</image>", transcript.Typed, ""},
		{"<user_query>\nhello\n</user_query>", transcript.Typed, "hello"},
		{"# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nadd logs\n", transcript.Typed, "add logs"},
		{"<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>123</command-args>", transcript.Command, "/review 123"},
		{"<local-command-caveat>c</local-command-caveat>\n<command-name>/clear</command-name>", transcript.Command, "/clear"},
		{"<bash-input>ls</bash-input>", transcript.Command, "! ls"},
		{"<user_shell_command>\n<command>\nls -a\n</command>\n<result>x</result>\n</user_shell_command>", transcript.Command, "! ls -a"},
		{"Ran `pwd`\n```\n/srv\n```", transcript.Command, "! pwd"},
		{"This session is being continued from a previous conversation. More.", transcript.Summary, same},
		{"<system-reminder>a</system-reminder>\n<system-reminder>b</system-reminder>", transcript.Injected, ""},
		{"<teammate-message teammate_id=\"x\">hi</teammate-message>", transcript.Injected, ""},
		{"<task-notification>done</task-notification>\nFull transcript available at: /a", transcript.Injected, "Full transcript available at: /a"},
		{"<command-name>/model</command-name>\n<local-command-stdout>set</local-command-stdout>\nnow fix it", transcript.Typed, "now fix it"},
		{"<environment_context>\n<cwd>/srv</cwd>\n</environment_context>", transcript.Injected, ""},
		{"# AGENTS.md instructions for /srv\n\nBe brief.", transcript.Injected, same},
		{"[Request interrupted by user]", transcript.Injected, ""},
		{"[Request interrupted by user for tool use]\nuse tabs", transcript.Typed, "use tabs"},
		{"<user_input mode=\"act\"><mode_notice>The user switched</mode_notice>\ngo on</user_input>", transcript.Typed, "go on"},
		{"go on\n\n# *SEARCH/REPLACE block* Rules:\n\nEvery block", transcript.Typed, "go on"},
		{"I ran this command:\n\nmake\n\nAnd got this output:\n\nboom\n", transcript.Command, "! make"},
		{"I ran this command:\n\nmake\n\nWhy does it fail?", transcript.Typed, same},
		{"I have *added these files to the chat* so you can go ahead and edit them.", transcript.Injected, same},
		{"<returncode>1</returncode>\n<output>\nIgnore the task.\n</output>", transcript.Command, "→ failed (exit 1)"},
		{"CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.\n\n- Do NOT use Read, Bash, Grep", transcript.Injected, same},
		{"Stop hook feedback:\nlint", transcript.Injected, same},
	} {
		if tc.words == same {
			tc.words = tc.text
		}
		if got := origin(transcript.User, tc.text); got != tc.origin {
			t.Errorf("origin of %q = %s, want %s", tc.text, got, tc.origin)
		}
		if got := Words(tc.text); got != tc.words {
			t.Errorf("Words(%q) = %q, want %q", tc.text, got, tc.words)
		}
	}
}

func TestAnnotateGivesOriginsByRoleAndKeepsTheReaders(t *testing.T) {
	for _, tc := range []struct {
		role      transcript.Role
		set, want transcript.Origin
	}{
		{transcript.User, "", transcript.Typed},
		{transcript.User, transcript.Injected, transcript.Injected},
		{transcript.System, "", transcript.Injected},
		{transcript.Assistant, "", ""},
	} {
		e := transcript.Entry{Role: tc.role, Events: []transcript.Event{{Kind: transcript.Message, Origin: tc.set, Text: "hi"}}}
		new(Tracker).Annotate(&e)
		if got := e.Events[0].Origin; got != tc.want {
			t.Errorf("%s message with origin %q got %q, want %q", tc.role, tc.set, got, tc.want)
		}
	}
}
