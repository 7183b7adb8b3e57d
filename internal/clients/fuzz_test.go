package clients

import (
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/transcript"
)

func FuzzDescribe(f *testing.F) {
	f.Add("cd a && git commit -m \"$(cat <<'E'\nx\nE\n)\" 2>&1 | tee $'a\\n' &> b")
	f.Add(`tools.exec_command({cmd:"ls \u00e9",session_id:4}) // x`)
	f.Add(`{"command":["sh","-c","sed -i s/a/b/ f"],"todos":[{"content":"a"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, tool := range []string{"bash", "exec", "apply_patch", "TodoWrite", "other"} {
			a := describe(tool, text)
			if strings.Contains(a.Arg+a.Subject+strings.Join(a.Outline(), ""), "\n") {
				t.Errorf("%s: Arg %q, Subject %q and steps %q, want one line each", tool, a.Arg, a.Subject, a.Outline())
			}
		}
	})
}

func FuzzResult(f *testing.F) {
	for _, seed := range []string{refusal, codexFailed, codexScript, background, `{"next_cursor" : "a\"1"} <cursor>a</cursor> Next cursor: x1.`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		handles := Handles(text)
		for _, h := range handles {
			if h == "" || len(h) > maxHandleBytes || !strings.Contains(text, h) || len(handles) > maxHandles {
				t.Errorf("handles %q, want a few short substrings", handles)
			}
		}
		read := transcript.Event{Tool: "Read", Text: text, Outcome: transcript.Outcome{Status: transcript.OK}}
		if got := settle(&read, transcript.Rules{FlagsErrors: true}); got != read.Outcome {
			t.Errorf("a file's content made the outcome %s, want ok", got)
		}
		Running(text)
		Cut(text)
		CommitHash(text)
		Answers(&transcript.Event{Tool: "question"}, &transcript.Event{Text: text})
	})
}

func FuzzWords(f *testing.F) {
	f.Add("<system-reminder>a</system-reminder>b\n```\n<user_query>c</user_query>")
	f.Add("<command-name>/a</command-name><command-args>b</command-args>")
	f.Fuzz(func(t *testing.T, text string) {
		if words := Words(text); len(words) > len(text) || words == "" && origin(transcript.User, text) == transcript.Command {
			t.Errorf("Words(%q) = %q, want no more than the text, and something for a command", text, words)
		}
	})
}

// BenchmarkRepetitiveInput should show the same MB/s at both sizes.
func BenchmarkRepetitiveInput(b *testing.B) {
	for _, unit := range []string{"$(", "sudo ", "<<a ", "cursor=", `"cursor":"`, "<system-reminder>\n", "Full output: /", "[ truncated"} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(unit+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					describe("bash", text)
					Words(text)
					Handles(text)
					Cut(text)
					CommitHash(text)
				}
			})
		}
	}
}

func FuzzSettingsKeepAnEdit(f *testing.F) {
	f.Add([]byte(`{"env":{"a":1,}, /* c */ "b":[]}`), "A=b")
	f.Fuzz(func(t *testing.T, data []byte, dotenv string) {
		if value := dotenvValue(dotenv, "A"); !strings.Contains(dotenv, value) {
			t.Errorf("got %q, which is not in %q", value, dotenv)
		}
		s, err := parseSettings("file", data)
		if err != nil {
			return
		}
		edited, err := parseSettings("edit", s.merge(s).withText("url", "env", "base"))
		if got := edited.text("env", "base"); err != nil || got != "url" {
			t.Errorf("got %q and %v, want url", got, err)
		}
	})
}
