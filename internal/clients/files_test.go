package clients_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/transcript"
)

func fileOps(tool, args, result string) []clients.FileOp {
	return clients.FileOps(&transcript.Event{Kind: transcript.Call, Tool: tool, Text: args},
		&transcript.Event{Kind: transcript.Result, Tool: tool, Text: result})
}

func spellOps(ops []clients.FileOp) string {
	var all []string
	for _, op := range ops {
		text := fmt.Sprint([]string{"saw", "wrote", "replaced", "removed", "moved", "disturbed"}[op.Verb], " ", op.Path)
		switch {
		case op.Among != nil:
			text = "output of " + strings.Join(op.Among, ",")
		case op.Verb == clients.Saw && op.ToEnd:
			text += fmt.Sprintf(" %d-end", op.Line)
		case op.Verb == clients.Saw:
			text += fmt.Sprintf(" %d-", op.Line)
		case op.Verb == clients.Replaced:
			text += " " + op.Old + " with"
		case op.Ending != "":
			text += "*" + op.Ending
		}
		if op.By != "" {
			text += " by " + op.By
		}
		all = append(all, strings.TrimSpace(text+" "+op.Text))
	}
	return strings.ReplaceAll(strings.Join(all, "; "), "\n", "/")
}

func TestFileOpsOfEachClientsTools(t *testing.T) {
	const patch = `*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@\n a\n-b\n+c\n*** Add File: h\n+d\n*** Delete File: i\n*** End Patch`
	const patched = "moved f g; replaced g a/b with a/c; wrote h d; removed i"
	for _, test := range []struct{ tool, args, result, want string }{
		{"Read", `{"file_path":"f"}`, "     1→a\n     2→\n     3→\tb\n\n<system-reminder>\nx\n</system-reminder>", "saw f 1-end a//\tb"},
		{"Read", `{"file_path":"f","offset":7,"limit":2}`, "7\ta\r\n8\tb", "saw f 7- a/b"},
		{"Read", `{"file_path":"f"}`, "File unchanged since last read.", ""},
		{"read", `{"filePath":"f"}`, "<path>f</path>\n<content>\n1: a\n2: b\n\n(End of file - total 2 lines)\n</content>", "saw f 1-end a/b"},
		{"read", `{"path":"f"}`, "a\nb\n\n[9 more lines in file. Use offset=3 to continue]", "saw f 1- a/b"},
		{"read", `{"path":"f"}`, "Error: no such file", ""},
		{"read", `{"path":"f"}`, "1. one\ntext\n2. two\n", "saw f 1-end 1. one/text/2. two"},
		{"ReadFile", `{"path":"f","line_offset":5,"n_lines":1}`, "<system>1 lines read from file.</system>\n     5\ta\n", "saw f 5- a"},
		{"read_file", `{"file_path":"f","start_line":3,"end_line":4}`, "\nIMPORTANT: The file content has been truncated.\nStatus: x\n\n--- FILE CONTENT (truncated) ---\na\nb", "saw f 3- a/b"},
		{"str_replace_editor", `{"command":"view","path":"f"}`, "Here's the result of running `cat -n` on f:\n     1\ta\n", "saw f 1-end a"},
		{"str_replace_editor", `{"command":"insert","path":"f","new_str":"a"}`, "done", "disturbed f"},
		{"MultiEdit", `{"file_path":"f","edits":[{"old_string":"a","new_string":"b"},{"old_string":"c","new_string":""}]}`, "done", "replaced f a with b; replaced f c with"},
		{"edit", `{"path":"f","oldText":"a","newText":"b"}`, "Could not find the exact text", "disturbed f by a call that failed"},
		{"Agent", `{"subagent_type":"general-purpose"}`, "done", "disturbed  by a sub-agent"},
		{"Agent", `{"subagent_type":"Explore"}`, "done", ""},
		{"exec", `for (const [cmd] of [["head -1 f", 9], ["head -1 g", 9]]) text((await tools.exec_command({cmd})).output, "the end")`, "a\nb\n", "saw f 1- a; saw g 1- b"},
		{"StrReplaceFile", `{"path":"f","edit":{"old":"a","new":"b"}}`, "done", "replaced f a with b"},
		{"write_file", `{"file_path":"f","content":"a\r\nb"}`, "done", "wrote f a/b"},
		{"read_files", `{"files":[{"path":"f"},{"path":"g"},{"path":"h","start_line":9,"end_line":10}]}`, `[{"query":"f","result":"1 | a\n2 | \n3 | b","success":true},` +
			`{"query":"g","result":"","error":"ENOENT","success":false},{"query":"h:9-10","result":" 9 | b\n10 | c","success":true}]`, "saw f 1-end a//b; saw h 9- b/c"},
		{"read_files", `{"files":[{"path":"f"}]}`, `[{"query":"f","result":"1 | a\n2 | b\n\n...[truncated 9 chars]...\n\nc\n4 | d","success":true}]`, "saw f 1- a; saw f 4- d"},
		{"editor", `{"path":"f","old_text":"a","new_text":"b"}`, "done", "replaced f a with b"},
		{"editor", `{"path":"f","new_text":"b"}`, "done", "wrote f b"},
		{"editor", `{"path":"f","new_text":"b","insert_line":2}`, "done", "disturbed f"},
		{"view", `{"path":"f","view_range":[2,3]}`, "a\nb", "saw f 2- a/b"},
		{"run_commands", `{"commands":["cat f"]}`, `[{"query":"cat f","result":"a\nb\n","success":true}]`, "saw f 1-end a/b"},
		{"terminal", `{"command":"cat f"}`, "a\n[The command completed with exit code 0.]\n[Current working directory: /w]\n[Command finished with exit code 0]", "saw f 1-end a"},
		{"bash", `{"command":"cat f"}`, "{\n  \"returncode\": 0,\n  \"output\": \"a\\nb\\n\"\n}", "saw f 1-end a/b"},
		{"apply_patch", `{"input":"` + patch + `"}`, "done", patched},
		{"exec", `text(await tools.apply_patch("` + patch + `"))`, "{}", patched},
		{"exec", `{"input":"await tools.exec_command({cmd:'cat f',workdir:'/w'})"}`, "a\n", "saw /w/f 1-end a"},
	} {
		if got := spellOps(fileOps(test.tool, test.args, test.result)); got != test.want {
			t.Errorf("%s %s:\n got %q\nwant %q", test.tool, test.args, got, test.want)
		}
	}
}

func TestFileOpsOfShellCommands(t *testing.T) {
	const diff = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -3,2 +4,2 @@\n a\n-b\n+c\n"
	for _, test := range []struct{ command, output, want string }{
		{"cd /w && cat f", "a\nb\n", "saw /w/f 1-end a/b"},
		{"sed -n '5,6p' f", "a\nb\n", "saw f 5- a/b"},
		{"nl -ba f | sed -n '5,9p'", "     5\ta\n     6\tb\n", "saw f 5-end a/b"},
		{"head -n 1 f; tail -2 g", "a\nb\nc\n", "saw f 1- a; saw g 0- b/c"},
		{"sed -n 1,9p f && sed -n 1,9p g", "a\nb\n", "output of f,g a/b"},
		{"cat f", "a\nb…12 tokens truncated…c\nd\n", "saw f 1- a; saw f 0- d"},
		{"cat f | grep a", "a\n", ""},
		{"cat f", "cat: f: No such file or directory\n", ""},
		{"git diff", diff, "saw f 4- a/c"},
		{"git diff v1 v2", diff, ""},
		{"cat > f <<'E'\n$a\nE", "", "wrote f $a"},
		{"cat > f <<E\n$a\nE", "", "disturbed f"},
		{"cat >> f <<'E'\na\nE", "", "disturbed f"},
		{"sed -i s/a/b/ f && cat f", "b\n", "disturbed f; output of f b"},
		{"cargo fmt", "", "disturbed *.rs by a formatter"},
		{"make fmt", "", "disturbed  by a formatter"},
		{"gofmt -w a.go b.go", "", "disturbed a.go by a formatter; disturbed b.go by a formatter"},
		{"gofmt -w a.go cmd", "", "disturbed *.go by a formatter"},
		{"npx biome check --write a.ts", "", "disturbed a.ts by a formatter"},
		{"prettier --write a.ts src", "", "disturbed  by a formatter"},
		{"python tidy.py --fix", "", "disturbed  by a formatter"},
		{"ruff format --config pyproject.toml", "", "disturbed *.py by a formatter"},
		{"rustfmt src/lib.rs", "", "disturbed *.rs by a formatter"},
		{"go run ./cmd/docs --write", "", "disturbed  by a formatter"},
		{"git restore ../a.go", "", "disturbed  by git restore"},
		{"git apply -- fix.patch", "", "disturbed  by git apply"},
		{"go fmt ./...", "", "disturbed *.go by a formatter"},
		{"git checkout main -- a.go", "", "disturbed a.go by git checkout"},
		{"git checkout v1.2", "", "disturbed  by git checkout"},
		{"git restore .github", "", "disturbed  by git restore"},
		{"git -C sub restore a.go", "", "disturbed  by git restore"},
		{"cargo fmt --check; git checkout -b x; go test", "", ""},
		{"rm f", "", "removed f"},
	} {
		args, _ := json.Marshal(map[string]string{"command": test.command})
		if got := spellOps(fileOps("Bash", string(args), test.output)); got != test.want {
			t.Errorf("%s:\n got %q\nwant %q", test.command, got, test.want)
		}
	}
}

func FuzzFileOps(f *testing.F) {
	f.Add("nl -ba f | sed -n 1,2p; git diff", "+++ b/f\n@@ -1 +1 @@\n+a\n     1\ta")
	f.Add("*** Begin Patch\n*** Update File: f\n-a\n+b", "Showing lines 1-2\n\n---\n")
	f.Fuzz(func(t *testing.T, input, result string) {
		args, _ := json.Marshal(map[string]string{"command": input, "path": "f"})
		for _, op := range append(append(fileOps("Bash", string(args), result), fileOps("Read", string(args), result)...), fileOps("apply_patch", input, result)...) {
			if op.Line < 0 || op.Verb == clients.Saw && len(op.Text) > len(result) {
				t.Errorf("%+v is not from the result", op)
			}
		}
	})
}
