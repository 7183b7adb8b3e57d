package clients

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func describe(tool, text string) Action { return Describe(&transcript.Event{Tool: tool, Text: text}) }

func TestAliasesShareANameAndClass(t *testing.T) {
	for alias, want := range map[string]tool{
		"Bash":                 {"shell", Shell},
		"write_stdin":          {"shell", Shell},
		"read_file":            {"read", Read},
		"apply_patch":          {"edit", Edit},
		"mcp__x__history_read": {"history_read", Recall},
		"x_history_search":     {"history_search", Recall},
		"x.notes_read":         {"notes_read", Recall},
		"footnotes_read":       {"footnotes_read", Other},
		"GetWeather":           {"getweather", Other},
	} {
		if got := (tool{Canonical(alias), ClassOf(alias)}); got != want {
			t.Errorf("%s is %v, want %v", alias, got, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for _, tc := range []struct {
		tool, text string
		want       Action
	}{
		{"Bash", `{"command":"cd 'a b' && ls\n pwd"}`, Action{Class: Shell, Arg: "ls pwd", Command: "cd 'a b' && ls\n pwd", Folder: "a b"}},
		{"shell", `{"command":["bash","-lc","echo 'a'"],"workdir":"/srv"}`, Action{Class: Shell, Arg: "echo 'a'", Command: "echo 'a'", Folder: "/srv"}},
		{"write_stdin", `{"session_id":7,"chars":"\u0003"}`, Action{Class: Shell, Arg: "session 7: ^C", Session: "7"}},
		{"exec", `text(await tools.exec_command({cmd:"go test \"./a\"",'workdir':"/srv"}))`, Action{Class: Shell, Arg: `go test "./a"`, Command: `go test "./a"`, Folder: "/srv", Test: true}},
		{"exec", `await tools.write_stdin({session_id:41,chars:""})`, Action{Class: Shell, Arg: "session 41", Session: "41"}},
		{"exec", `const p = "*** Begin Patch\n*** Add File: a.go\n+x"; await tools.apply_patch(p)`, Action{Class: Edit, Arg: "a.go", Changed: []string{"a.go"}, Effect: true}},
		{"exec", `await tools.update_plan({plan:[{step:"A",status:"completed"},{status:"in_progress",step:"B"}]})`, Action{Class: Plan, Arg: "B", Steps: []Step{{"A", "done", ""}, {"B", "doing", ""}}}},
		{"exec", `text(await tools.mcp__x__history_read({ref:"r"}))`, Action{Class: Recall, Arg: `mcp__x__history_read({ref:"r"}))`}},
		{"Read", `{"file_path":"a.go","limit":5}`, Action{Class: Read, Arg: "a.go"}},
		{"Grep", `{"pattern":"x+","path":"src"}`, Action{Class: Search, Arg: "x+ in src"}},
		{"Write", `{"file_path":"a.go","content":"cut of`, Action{Class: Edit, Arg: "a.go", Changed: []string{"a.go"}, Effect: true}},
		{"str_replace_editor", `{"command":"view","path":"a.go"}`, Action{Class: Read, Arg: "a.go"}},
		{"apply_patch", "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+*** Add File: c\n", Action{Class: Edit, Arg: "a, b", Changed: []string{"a", "b"}, Effect: true}},
		{"TodoWrite", `{"todos":[{"content":"A","status":"pending"}]}`, Action{Class: Plan, Arg: "A", Steps: []Step{{"A", "todo", ""}}}},
		{"TaskCreate", `{"subject":"A"}`, Action{Class: Plan, Arg: "A", Steps: []Step{{"A", "todo", ""}}, Partial: true}},
		{"TaskUpdate", `{"taskId":"4","status":"completed"}`, Action{Class: Plan, Arg: "taskId=4 status=completed", Steps: []Step{{"", "done", "4"}}, Partial: true}},
		{"ExitPlanMode", `{"plan":"# Port\nAll of it"}`, Action{Class: Plan, Arg: "Port", Plan: "# Port\nAll of it"}},
		{"Task", `{"description":"Find it","prompt":"long"}`, Action{Class: Agent, Arg: "Find it"}},
		{"WebFetch", `{"url":"https://example.com","prompt":"p"}`, Action{Class: Web, Arg: "https://example.com"}},
		{"mcp__crm__createTicket", `{"n":2,"body":"` + strings.Repeat("x", 300) + `"}`, Action{Arg: "n=2", Effect: true}},
		{"get_comment", `{"id":"a"}`, Action{Arg: "id=a"}},
	} {
		if got := describe(tc.tool, tc.text); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s %s\n got %+v\nwant %+v", tc.tool, tc.text, got, tc.want)
		}
	}
}

func TestTestsAreKnownByTheCommandWord(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"go test ./... 2>&1 | tail", "CI=1 timeout 60 pnpm --filter web run test:unit", "uv run python -m pytest -q",
			"make lint test", "mise run test:ci", "npx vitest run", "cargo +nightly nextest run", "./gradlew :app:test",
			"bash scripts/run_tests.sh", "(cd a && bun test)", "out=$(just test)", "node --test", "ls; bash -c 'npm t'",
			"mise x go@1 -- go test", "yarn workspace web test", "python manage.py test",
		},
		false: {
			"grep test a", "test -f a", "echo 'go test'", "cat <<E\ngo test\nE", "go build ./test", "npm run build:test",
			"git commit -m 'a; pytest'", "cargo test --no-run", "pip install pytest", "# go test", "make -C test", "/usr/bin/test -d a",
		},
	} {
		for _, command := range commands {
			if got := describe("bash", command).Test; got != want {
				t.Errorf("%q: Test = %t, want %t", command, got, want)
			}
		}
	}
}

func TestEffects(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"git -C a push", "git branch -D a", "git stash", "gh pr merge 1", "gh api x -f a=b", "sudo apt-get install jq",
			"ls | xargs rm", "curl -X POST u", "curl -d a u", "kubectl -n a apply -f b", "npm run deploy", "echo > $F",
		},
		false: {
			"git status", "git branch --show-current", "git stash list", "git push --dry-run", "gh pr view 1", "gh api -X GET x -f a=b",
			"curl -f u", "ls 2>/dev/null >&2", "echo 'rm a > b'", "sed -n 1p a", "[[ a > b ]]", "(( n > 3 ))",
		},
	} {
		for _, command := range commands {
			if got := describe("bash", command).Effect; got != want {
				t.Errorf("%q: Effect = %t, want %t", command, got, want)
			}
		}
	}
}

func TestFilesThatACommandChanges(t *testing.T) {
	for command, want := range map[string][]string{
		"cat > a <<'E'\nx > b\nE\necho y >> c":         {"a", "c"},
		"sed -i '' 's/a/b/' x y; sed -i.bak -e s/// z": {"x", "y", "z"},
		"apply_patch <<E\n*** Delete File: a\nE":       {"a"},
		"ls | tee -a out > /dev/null":                  {"out"},
		"echo > $F; perl -Ilib a.pl b":                 nil,
	} {
		if got := describe("bash", command).Changed; !slices.Equal(got, want) {
			t.Errorf("%q changes %q, want %q", command, got, want)
		}
	}
}

func TestCommitSubject(t *testing.T) {
	for command, want := range map[string]string{
		`git add . && git commit -qm "Fix \"it\"" -m Why`:                    `Fix "it"`,
		"git commit -m \"$(cat <<'EOF'\nDon't \"stop\" :)\n\nWhy.\nEOF\n)\"": `Don't "stop" :)`,
		"git -c a=b commit -F - <<E\nFrom input\nE":                          "From input",
		"git commit -m @'\nOn Windows\n'@":                                   "On Windows",
		"git commit --amend --no-edit":                                       "",
	} {
		if got := describe("bash", command); !got.Commit || got.Subject != want {
			t.Errorf("%q: Commit %t with subject %q, want %q", command, got.Commit, got.Subject, want)
		}
	}
}
