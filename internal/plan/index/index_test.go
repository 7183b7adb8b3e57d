package index_test

import (
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

func TestIndexClaimsNoMoreThanTheCallsShow(t *testing.T) {
	const (
		open   = "Background work"
		script = "Script completed\nWall time 1 seconds\nOutput:\n"
		exited = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n"
		began  = "Wall time: 1 seconds\nProcess running with session ID 77\nOutput:\n"
		dirty  = "not committed by any call: docs/memo.md"
		patch  = `*** Begin Patch\n*** Add File: docs/memo.md\n+Hello\n*** End Patch`
	)
	log := strings.Repeat("Starting.\n", 10)
	run := func(command, result string) []string {
		return []string{"exec_command", `{"cmd":"` + command + `"}`, result}
	}
	mate := []string{"Agent", `{"description":"Audit"}`, "Spawned successfully.\nagent_id: ana@docs\nname: ana"}
	shutDown := func(from string) []string {
		return []string{`<teammate-message teammate_id="` + from + `">` + "\n" +
			`{"type":"teammate_terminated","message":"ana has shut down."}` + "\n</teammate-message>"}
	}
	write := []string{"apply_patch", strings.ReplaceAll(patch, `\n`, "\n"), "Done"}
	for name, tc := range map[string]struct {
		steps     [][]string
		want, not string
	}{
		"teammate shut down":  {[][]string{mate, shutDown("system")}, "ended at", open},
		"teammate's hearsay":  {[][]string{mate, shutDown("bob")}, "\nana@docs: r-", "ended at"},
		"command run again":   {[][]string{run("make", began), run("make", exited)}, "make → ok", open},
		"earlier test":        {[][]string{run("go test ./...", began), {"Now the docs."}}, "go test", open},
		"earlier server":      {[][]string{run("./serve", began), {"Now the docs."}}, "\n77: r-", "ended at"},
		"silent wait":         {[][]string{run("make", began), {"exec", `text((await tools.write_stdin({session_id:77})).output)`, script + "built"}}, "it may be over", "ended at"},
		"wait that failed":    {[][]string{run("make", began), {"exec", `await tools.write_stdin({session_id:77})`, "Script failed\nWall time 1 seconds\nOutput:\nScript error:\nwrite_stdin failed: Unknown process id 77"}}, "make → unknown", "→ failed"},
		"patch in a script":   {[][]string{{"exec", `text(await tools.apply_patch("` + patch + `"))`, script + "{}"}}, "exec (edit) docs/memo.md", open},
		"another's task":      {[][]string{{"TaskUpdate", `{"taskId":"7","status":"in_progress"}`, "Updated"}}, "[doing] task 7", open},
		"noise after a tally": {[][]string{run("./t", exited+log+"6 passing\nERROR: no certificate")}, ": 6 passing … ERROR: no certificate", open},
		"a name is no tally":  {[][]string{run("./t", exited+log+"e2e-7 pass 1m")}, "./t → ok", "7 pass"},
		"clean status":        {[][]string{write, run("git status --short", exited)}, "unknown whether committed: docs/memo.md", dirty},
		"status lists it":     {[][]string{write, run("git status --short", exited+"?? docs/memo.md")}, dirty, "unknown whether"},
		"status lists folder": {[][]string{write, run("git status -sb", exited+"## main\n?? docs/")}, dirty, "unknown whether"},
		"status of a part":    {[][]string{write, run("git status --short src", exited)}, dirty, "unknown whether"},
	} {
		if got := indexOf(tc.steps...); !strings.Contains(got, tc.want) || strings.Contains(got, tc.not) {
			t.Errorf("%s: want %q and not %q in:%s", name, tc.want, tc.not, got)
		}
	}
}

// indexOfReplies folds one reply for each list of events, all made in /src/app.
func indexOfReplies(replies ...[]transcript.Event) string {
	var entries []*transcript.Entry
	for i, events := range replies {
		for _, e := range []*transcript.Entry{
			{Role: transcript.Assistant, Events: events, Folder: "/src/app"},
			{Role: transcript.User, Events: []transcript.Event{{Kind: transcript.Message, Origin: transcript.Typed, Text: "Go on."}}, Folder: "/src/app"},
		} {
			e.Seal(strings.Repeat("s", i+1), transcript.ID{})
			entries = append(entries, e)
		}
	}
	return new(index.Journal).Write(index.Input{Entries: entries, To: len(entries), Tokens: 2000, Count: tokens.Estimate})
}

func TestWorkingFolderIsWhereTheCallsRan(t *testing.T) {
	reply := []transcript.Event{{Kind: transcript.Call, Tool: "exec_command", Text: `{"cmd":"ls","workdir":"/src/app-fix"}`}}
	if got := indexOfReplies(reply, reply, reply); !strings.Contains(got, "Working folder: /src/app-fix\n") {
		t.Errorf("want the worktree as the working folder in:%s", got)
	}
}

func TestRemarkKeepsTheLeadInOfItsOwnSentence(t *testing.T) {
	const said = "I'll take the next gap: add benchmarks for the relay, because none measure it."
	got := indexOfReplies([]transcript.Event{{Kind: transcript.Message, Text: said}, {Kind: transcript.Call, Tool: "Bash", Text: `{"command":"ls"}`}})
	if !strings.Contains(got, "[intention r-") || !strings.Contains(got, said) {
		t.Errorf("want all of %q as an intention in:%s", said, got)
	}
}

func TestGlossaryTakesNoPairOfWordsForAPath(t *testing.T) {
	said := strings.Repeat("Words. ", 900) + "Use try/catch and soft-delete/restore in lib/retry.go now. " + strings.Repeat("Words. ", 900)
	got := indexOfReplies([]transcript.Event{{Kind: transcript.Message, Text: said}})
	if !strings.Contains(got, "paths: lib/retry.go\n") {
		t.Errorf("want lib/retry.go as the only path in:%s", got)
	}
}

func TestWordsBeforeAToolOfTheProvidersAreNoFinalAnswer(t *testing.T) {
	entries := []*transcript.Entry{
		{Role: transcript.Assistant, Events: []transcript.Event{{Kind: transcript.Message, Text: "The parser lacks a tool."}, {Kind: transcript.Other}}},
		{Role: transcript.Tool, Events: []transcript.Event{{Kind: transcript.Other}}},
		{Role: transcript.Assistant, Events: []transcript.Event{{Kind: transcript.Message, Text: "It is ported."}}},
	}
	for i, e := range entries {
		e.Seal(strings.Repeat("s", i+1), transcript.ID{})
	}
	got := new(index.Journal).Write(index.Input{Entries: entries, To: len(entries), Tokens: 2000, Count: tokens.Estimate})
	if strings.Count(got, "[agent r-") != 1 {
		t.Errorf("want one final answer in:%s", got)
	}
}
