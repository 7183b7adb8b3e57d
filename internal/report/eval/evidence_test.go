package eval_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// onDay gives a session of commands and their outputs. One that starts with "error" is a failure.
func onDay(t *testing.T, day int, repo, request string, runs ...string) *eval.Session {
	t.Helper()
	var lines []string
	add := func(role, content string) {
		lines = append(lines, fmt.Sprintf(
			`{"type":%q,"sessionId":"s%d","cwd":%q,"uuid":"u%d","parentUuid":"u%d","timestamp":"2026-03-%02dT10:00:00Z","message":{"role":%[1]q,"content":%[7]s}}`,
			role, day, repo, len(lines)+1, len(lines), day, content))
	}
	add("user", fmt.Sprintf("%q", request))
	for i := 0; i < len(runs); i += 2 {
		add("assistant", fmt.Sprintf(`[{"type":"tool_use","id":"c%d","name":"Bash","input":{"command":%q}}]`, i, runs[i]))
		add("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"c%d","content":%q,"is_error":%t}]`, i, runs[i+1], strings.HasPrefix(runs[i+1], "error")))
	}
	return session(t, "day", strings.Join(lines, "\n"))
}

func TestEvidenceReplayCountsHitsMissesAndFalseAlarms(t *testing.T) {
	const down = "error: the gateway is not listening"
	got, err := eval.ReplayEvidence(t.Context(), []*eval.Session{
		onDay(t, 3, "/w/shop", "Tidy up",
			"make  lint", "error: 2", // the same command
			"./smoke", down, // the same cause, of which nothing could warn
			"sh /tmp/b", "fine", // new, but taken for the earlier script
			"ls", "a", "make docs", "error: 3"), // new, as they ran only elsewhere or later
		onDay(t, 1, "/w/shop", "Ship it", "make lint", "error: 1", "curl localhost", down, "sh /tmp/a", "error: 4"),
		onDay(t, 2, "/w/other", "Write", "make docs", "error: 3"),
	})
	few := func(count, cases int) eval.Share { return eval.Share{Count: count, Cases: cases, TooFew: true} }
	want := eval.EvidenceReport{Sessions: 1, Warned: few(1, 2), SameCommand: few(1, 1), SameCause: few(0, 1), ByRequest: few(0, 2), FalseAlarms: few(1, 3)}
	if err != nil || *got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestEvidenceRarelyCallsANewCommandADeadEnd(t *testing.T) {
	var sessions []*eval.Session
	for _, path := range testenv.Transcripts(t, "claude-code", "codex", "pi") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if read, err := source.Read(path, strings.NewReader(string(data))); err == nil {
			sessions = append(sessions, eval.NewSession(path, read))
		}
	}
	got, err := eval.ReplayEvidence(t.Context(), sessions)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%+v", got)
	if alarms := got.FalseAlarms; alarms.TooFew || alarms.Count*50 >= alarms.Cases {
		t.Errorf("got %+v, want under 2%% of enough cases", alarms)
	}
}
