package recall

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// work stores calls and results, one after another.
type work struct {
	t    *testing.T
	r    Reader
	leaf transcript.ID
}

func (w *work) add(role transcript.Role, ev transcript.Event) transcript.Event {
	e := &transcript.Entry{Role: role, Events: []transcript.Event{ev}, Raw: []byte(ev.Text), Digest: sha256.Sum256([]byte(ev.Text))}
	e.Seal("s", w.leaf)
	if _, err := w.r.Store.Append(w.t.Context(), transcript.Session{ID: "s"}, []*transcript.Entry{e}); err != nil {
		w.t.Fatal(err)
	}
	w.leaf = e.ID
	return e.Events[0]
}

func (w *work) run(tool, arguments, output string, status transcript.Status) (call, result transcript.Ref) {
	asked := w.add(transcript.Assistant, transcript.Event{Kind: transcript.Call, Tool: tool, Text: arguments})
	return asked.Ref, w.add(transcript.Tool, transcript.Event{
		Kind: transcript.Result, Tool: tool, Text: output, Call: asked.ID, Outcome: transcript.Outcome{Status: status},
	}).Ref
}

// read asks as a model does, and checks for each of the parts.
func (w *work) read(ref transcript.Ref, parts ...string) string {
	w.t.Helper()
	answer, err := w.r.Answer(w.t.Context(), ReadTool, fmt.Appendf(nil, `{"ref":%q}`, ref))
	if err != nil {
		w.t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(answer.Text, part) {
			w.t.Errorf("want %q in:\n%s", part, answer.Text)
		}
	}
	return answer.Text
}

func TestAModelReadsACallWithItsResultAndAScriptTheExactText(t *testing.T) {
	w := &work{t: t, r: newReader(t)}
	const arguments = `{"file_path":"a.go","edits":[{"old_string":"x := \"1\"\ny","new_string":"z"}]}`
	call, result := w.run("MultiEdit", arguments, "Applied.", transcript.OK)
	for _, ref := range []transcript.Ref{call, result} {
		w.read(ref, "file_path: a.go\nedits.0.old_string:\nx := \"1\"\ny\nedits.0.new_string: z\n", "Applied.", "result, ok")
	}
	for ref, want := range map[transcript.Ref]string{call: arguments, result: "Applied."} {
		if page, err := w.r.Read(t.Context(), ReadRequest{Ref: string(ref), All: true, Files: true}); err != nil || page.Text != want {
			t.Errorf("got %q and %v, want %q", page.Text, err, want)
		}
	}
}

func TestAPairKeepsToThePageTheSecretsAndTheHostsCheck(t *testing.T) {
	w := &work{t: t, r: newReader(t)}
	w.r.PageChars = 1000
	call, result := w.run("Bash", `{"command":"use\n`+secret+`\n`+strings.Repeat(`long line\n`, 500)+`"}`, strings.Repeat("output\n", 500), transcript.OK)
	for _, text := range []string{w.read(result, "more in "+string(call), "altered"), w.read(call, "more in "+string(result))} {
		if strings.Contains(text, secret) || textutil.Chars(text) > 1500 {
			t.Errorf("got %d characters, want about a page and no secret:\n%s", textutil.Chars(text), text)
		}
	}
	w.r.Allow = func(_ context.Context, _, ref string) error {
		if ref == string(call) {
			return errors.New("denied")
		}
		return nil
	}
	if text := w.read(result, "output"); strings.Contains(text, "long line") {
		t.Errorf("the denied call came with its result:\n%s", text)
	}
}

func TestARecalledFileSaysWhichPartItIsAndHowOftenItHasChanged(t *testing.T) {
	w := &work{t: t, r: newReader(t)}
	edit := func(file string, status transcript.Status) {
		w.run("Edit", `{"file_path":"`+file+`","old_string":"one","new_string":"two"}`, "done", status)
	}
	edit("/w/a.go", transcript.OK)
	_, whole := w.run("Read", `{"file_path":"/w/a.go"}`, "     1\tone\n     2\ttwo\n", transcript.OK)
	edit("/w/a.go", transcript.OK)
	edit("/w/a.go", transcript.Failed)
	edit("/w/data.go", transcript.OK)
	w.run("Bash", `{"command":"sed -i s/x/y/ a.go"}`, "", transcript.OK)
	_, part := w.run("Read", `{"file_path":"/w/a.go","offset":40,"limit":2}`, "    40\tone\n    41\ttwo\n", transcript.OK)
	w.read(whole, "[file /w/a.go: all of it; out of date: edited 2 times since]", "read the file itself")
	w.read(part, "a partial read, of its lines 40-41; no edit of it is recorded since", "lines 1:2 of 2 in this result")
}
