package index_test

import (
	"slices"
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
	exit1 := strings.Replace(exited, "code 0", "code 1", 1)
	piped := func(output string) []string { return run("jest | tail", exited+log+output) }
	broken := run("pytest", exit1+"E   assert 1 == 2")
	files := strings.TrimSpace(strings.Repeat("src/handlers/user.go ", 12))
	wait := func(output, result string) []string {
		return []string{"write_stdin", `{"session_id":77}`, result + output}
	}
	todo := []string{"TodoWrite", `{"todos":[{"content":"Port it"}]}`, "Noted"}
	report := []string{"Agent", `{"description":"Audit"}`, "Perfect! Now I have all that I need. Let me write it up.\n\n## Refunds are skipped."}
	write := []string{"apply_patch", strings.ReplaceAll(patch, `\n`, "\n"), "Done"}
	for name, tc := range map[string]struct {
		steps     [][]string
		want, not string
	}{
		"teammate shut down":         {[][]string{mate, shutDown("system")}, "ended at", open},
		"teammate's hearsay":         {[][]string{mate, shutDown("bob")}, "\nana@docs: r-", "ended at"},
		"command run again":          {[][]string{run("make", began), run("make", exited)}, "make → ok", open},
		"earlier test":               {[][]string{run("go test ./...", began), {"Now the docs."}}, "go test", open},
		"earlier server":             {[][]string{run("./serve", began), {"Now the docs."}}, "\n77: r-", "ended at"},
		"silent wait":                {[][]string{run("make", began), {"exec", `text((await tools.write_stdin({session_id:77})).output)`, script + "built"}}, "may be over, since the last wait did not say: 77 (r-", "ended at"},
		"wait that failed":           {[][]string{run("make", began), {"exec", `await tools.write_stdin({session_id:77})`, "Script failed\nWall time 1 seconds\nOutput:\nScript error:\nwrite_stdin failed: Unknown process id 77"}}, "make → unknown", "→ failed"},
		"patch in a script":          {[][]string{{"exec", `text(await tools.apply_patch("` + patch + `"))`, script + "{}"}}, "exec (edit) docs/memo.md", open},
		"another's task":             {[][]string{{"TaskUpdate", `{"taskId":"7","status":"in_progress"}`, "Updated"}}, "[doing] task 7", open},
		"noise after a tally":        {[][]string{run("./t", exited+log+"6 passing\nERROR: no certificate")}, ": 6 passing … ERROR: no certificate", open},
		"a name is no tally":         {[][]string{run("./t", exited+log+"e2e-7 pass 1m")}, "./t → ok", "7 pass"},
		"failure behind a pipe":      {[][]string{piped("1 failed\n" + strings.Repeat("  at login\n", 20) + "13 passed (4s)")}, "but its output says: 1 failed … 13 passed", "that passed"},
		"an earlier package failed":  {[][]string{piped("FAIL\tapp/db\t0.1s\nok  \tapp/web\t0.2s"), broken}, "but its output says: FAIL app/db", "that passed"},
		"none failed":                {[][]string{piped("13 passed; 0 failed"), broken}, "Last test command that passed", "but its"},
		"no tests ran":               {[][]string{piped("sh: jest: command not found"), broken}, "jest | tail → ok", "that passed"},
		"no match":                   {[][]string{run("rg -n retry src", exit1)}, "failed (exit 1), no match", open},
		"an earlier step failed":     {[][]string{run("test -d src && rg retry", exit1)}, "→ failed (exit 1)", "no match"},
		"comments and lines":         {[][]string{run(`# Stop it\nkill 41\nsleep 2 # long enough\nmake`, exited)}, " kill 41; sleep 2; make → ok", "Stop"},
		"here-document":              {[][]string{run(`python3 - <<'E'\nimport os\nE\ngit push`, exited)}, " python3 - <<'E' …; git push → ok", "import"},
		"step in the middle":         {[][]string{run("git add "+files+" && git push --force && gh pr create --body "+files, exited)}, " && git push --force && gh pr create", files},
		"filter of a test":           {[][]string{run("go test ./internal/storage/migrations ./internal/storage/queries -run TestUpgrade ./internal/storage/replication ./internal/storage/backup", exited), broken}, "-run TestUpgrade ./internal/storage/replication ./internal/storage/backup → ok", open},
		"repeats for two requests":   {[][]string{run("make", exited), {"Again."}, run("make", exited)}, "×2 over several requests", open},
		"repeats for one request":    {[][]string{run("make", exited), run("make", exited)}, "×2", "several"},
		"one line for one command":   {[][]string{run("./serve", began), run("./serve", strings.Replace(began, "77", "78", 1))}, "\n77, 78: r-", "\n78: "},
		"commit that was waited for": {[][]string{run("git commit -m Mend", began), wait("[main 12ab34c] Mend\n", began), wait("", exited)}, "first: 12ab34c Mend\n", "Mend (r-"},
		"neglected list":             {slices.Concat([][]string{todo}, slices.Repeat([][]string{run("ls", exited)}, 30)), "not updated in the 30 calls since", open},
		"scratch file":               {[][]string{{"exec_command", `{"cmd":"make > /tmp/log","workdir":"/w"}`, exited}}, "in a temporary folder: /tmp/log", "not committed"},
		"another worktree":           {[][]string{{"exec_command", `{"cmd":"date > /w2/a.go","workdir":"/w"}`, exited}}, "not committed by any call: /w2/a.go", "temporary"},
		"clean status in a chain":    {[][]string{write, run("git fetch && git status", exited+"nothing to commit, working tree clean")}, "unknown whether committed", dirty},
		"all added from a subfolder": {[][]string{write, run("cd web && git add -A && git commit -m Memo", exited)}, "unknown whether committed: docs/memo.md", dirty},
		"changed again by another":   {[][]string{write, run("git add . && git commit -m Memo", exited), run("git status --short", exited+" M docs/memo.md")}, dirty, "and committed"},
		"did not compile":            {[][]string{piped("error: could not compile `app`"), broken}, "could not compile", "that passed"},
		"errors beside passes":       {[][]string{piped("3 passed, 2 errors"), broken}, "but its output says", "that passed"},
		"a test's name":              {[][]string{piped("✓ locks after 3 failures\n3 failed logins were logged\n12 passed"), broken}, "that passed", "but its"},
		"a report's findings":        {[][]string{{"Agent", `{"description":"Audit"}`, "I have all but two tests passing. I'm seeing data loss."}}, ": I have all but two tests passing. I'm seeing data loss.", open},
		"effects among many steps":   {[][]string{run("ls && git add "+files+" && git commit -m A && git push && git log && git status && git diff && gh pr view", exited)}, "git commit -m A && git push && … gh pr view", "git log"},
		"a list that is not run":     {[][]string{{"exec", `const all=["git commit -m Ship","git status"]; text(await tools.exec_command({cmd:all[1]}))`, script}}, "exec", "Commits"},
		"client's summary":           {[][]string{{"This session is being continued from a previous conversation that ran out of context. It was about the lexer."}}, "[client r-", "[user"},
		"message through cat":        {[][]string{run(`git commit -m \"$(cat <<'EOF'\nMend the lexer\n\n`+files+`\nEOF\n)\" && git push`, exited)}, `git commit -m "Mend the lexer src/handlers/user.go src/handlers/user.go…" && git push →`, "EOF"},
		"deleted":                    {[][]string{{"apply_patch", "*** Begin Patch\n*** Delete File: a.go\n*** Delete File: b.go\n*** Add File: b.go\n+b\n*** End Patch", "Done"}}, "a.go (deleted) b.go\n", "b.go (deleted)"},
		"commit undone":              {[][]string{run("git commit -m One", exited), run("git commit -m Two", exited), run("git reset --hard HEAD~1", exited)}, "first: git reset to HEAD~1 (r-", "amended"},
		"died of another error":      {[][]string{run("./t", exit1+"Missing MAIL_KEY, so mail is off\n"+log+"Server failed to start")}, " … Server failed to start", open},
		"cause at the end":           {[][]string{run("./t", exit1+"Error: copying "+files+": disk is full")}, "disk is full\n", open},
		"id of what was made":        {[][]string{{"mcp__tracker__create_issue", `{"title":"Retry"}`, `{"id":"APP-241","text":"` + files + `"}`}}, `: {"id":"APP-241"`, open},
		"empty search":               {[][]string{{"Grep", `{"pattern":"retry"}`, "No matches found"}}, ": No matches found", ", 16"},
		"verb after a long path":     {[][]string{run("bun /home/build/projects/tools/packages/runner/source/commands/main/cli.ts validate --strict /home/build/projects/tools/config/targets.yaml", exited)}, "bun …/main/cli.ts validate --strict …/config/targets.yaml", open},
		"old request":                {slices.Concat([][]string{{"Find what starts the collector."}, run("make", exited)}, slices.Repeat([][]string{{"And then?"}}, 20)), ", “Find what starts the collector.”:\n", open},
		"pleasantries":               {[][]string{report}, ": Refunds are skipped.", "Perfect"},
		"clean status":               {[][]string{write, run("git status --short", exited)}, "unknown whether committed: docs/memo.md", dirty},
		"status lists it":            {[][]string{write, run("git status --short", exited+"?? docs/memo.md")}, dirty, "unknown whether"},
		"status lists folder":        {[][]string{write, run("git status -sb", exited+"## main\n?? docs/")}, dirty, "unknown whether"},
		"status of a part":           {[][]string{write, run("git status --short src", exited)}, dirty, "unknown whether"},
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

func TestARemarkIsNeverShownWithoutTheLaterOnes(t *testing.T) {
	const guess, settled = "The cause is the rate limit, so the uploads fail.", "That guess was off the mark. "
	for length := 2; length < 16; length++ {
		var entries []*transcript.Entry
		for i, said := range []string{guess, strings.Repeat(settled, length)} {
			e := &transcript.Entry{Role: transcript.Assistant, Events: []transcript.Event{
				{Kind: transcript.Message, Text: said}, {Kind: transcript.Call, Tool: "Bash", Text: `{"command":"ls"}`},
			}}
			e.Seal(strings.Repeat("s", i+1), transcript.ID{})
			entries = append(entries, e)
		}
		for room := 150; room <= 400; room += 25 {
			got := new(index.Journal).Write(index.Input{Entries: entries, To: len(entries), Tokens: room, Count: tokens.Estimate})
			if strings.Contains(got, guess) != strings.Contains(got, "off the mark") && (strings.Contains(got, guess) || room == 400) {
				t.Fatalf("in %d tokens, want the guess only with what settled it, and both where they fit:%s", room, got)
			}
		}
	}
}

func TestAReplyKeepsItsQuestion(t *testing.T) {
	const question, reply = "Shall I set gc.auto to 0?", "no don't set it, let's see first whether it keeps happening"
	texts := slices.Concat([]string{strings.Repeat("Some findings. ", 60) + question, reply}, slices.Repeat([]string{strings.Repeat("More findings. ", 60)}, 60))
	var entries []*transcript.Entry
	for i, text := range texts {
		e := &transcript.Entry{Role: transcript.Assistant, Events: []transcript.Event{{Kind: transcript.Message, Text: text}}}
		if text == reply {
			e.Role, e.Events[0].Origin = transcript.User, transcript.Typed
		}
		e.Seal(strings.Repeat("s", i+1), transcript.ID{})
		entries = append(entries, e)
	}
	got := new(index.Journal).Write(index.Input{Entries: entries, To: len(entries), Tokens: 3000, Count: tokens.Estimate})
	if !strings.Contains(got, question) || !strings.Contains(got, reply) {
		t.Errorf("want the reply and its question in:%s", got)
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
