package working_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan/working"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

type args map[string]any

// history is a conversation of calls, all of it folded unless shown says otherwise.
type history struct {
	entries []*transcript.Entry
	shown   transcript.View
	set     working.Set
}

func (h *history) add(role transcript.Role, ev transcript.Event) *transcript.Event {
	e := &transcript.Entry{Role: role, Events: []transcript.Event{ev}, Digest: sha256.Sum256(fmt.Append(nil, len(h.entries)))}
	e.Seal("s", transcript.ID{})
	h.entries = append(h.entries, e)
	return &e.Events[0]
}

func (h *history) call(tool string, a args, result string) *transcript.Event {
	text, _ := json.Marshal(a)
	call := h.add(transcript.Assistant, transcript.Event{Kind: transcript.Call, Tool: tool, Text: string(text)})
	return h.add(transcript.User, transcript.Event{
		Kind: transcript.Result, Tool: tool, Call: call.ID, Text: result, Outcome: transcript.Outcome{Status: transcript.OK},
	})
}

// read shows the lines from index from up to to. It asks for one more where the file ends.
func (h *history) read(file string, lines []string, from, to int) *transcript.Event {
	var b strings.Builder
	for i := from; i < min(to, len(lines)); i++ {
		fmt.Fprintf(&b, "%6d\t%s\n", i+1, lines[i])
	}
	return h.call("Read", args{"file_path": file, "offset": from + 1, "limit": to - from}, b.String())
}

func (h *history) edit(file, old, text string) *transcript.Event {
	return h.call("Edit", args{"file_path": file, "old_string": old, "new_string": text}, "done")
}

func (h *history) write(most int) string {
	return h.set.Write(working.Input{Entries: h.entries, Shown: h.shown, Tokens: most, Free: 50_000, Count: tokens.Estimate})
}

func source(name string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("\t%s%d := compute(%d)", name, i, i))
	}
	return lines
}

func want(t *testing.T, text string, present bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != present {
			t.Errorf("has %q: %v, want %v, in:\n%s", part, !present, present, text)
		}
	}
}

func TestReadsAndEditsMergeIntoOneCopy(t *testing.T) {
	var h history
	lines := source("a", 30)
	h.read("/w/a.go", lines, 0, 20)
	h.read("/w/a.go", lines, 15, 99)
	h.edit("/w/a.go", "compute(7)", "guess(7)\n\tcheck()")
	h.edit("/w/a.go", "compute(8)", "refused").Outcome.Status = transcript.Denied
	h.call("apply_patch", args{"input": "*** Begin Patch\n*** Update File: a.go\n@@\n " + lines[28] + "\n-" + lines[29] + "\n*** End Patch"}, "done")
	now := strings.Replace(strings.Join(lines[:29], "\n"), "compute(7)", "guess(7)\n\tcheck()", 1)
	got := h.write(2000)
	want(t, got, true, "```chat recall\nFile: /w/a.go (whole, lines 1-30)\n"+now+"\n```")
	want(t, got, false, "no longer see")
}

func TestLabelsSayWhatIsInDoubt(t *testing.T) {
	var h history
	h.read("a.go", source("a", 50), 10, 20)
	want(t, h.write(2000), true, "File: a.go (partial)\n@@ lines 11-20\n")
	h.edit("a.go", "somewhere()", "else()\nwhere()").Outcome.Status = transcript.Unknown
	format := h.call("Bash", args{"command": "gofmt -w ."}, "")
	want(t, h.write(2000), true, "@@ about lines 11-20", "@@ line numbers unknown\nelse()\nwhere()",
		"outcome is unknown; may have changed since, at "+string(format.Ref)+" by a formatter")
	h.read("a.go", source("b", 5), 0, 99)
	h.call("Bash", args{"command": "cargo fmt; gofmt -w b.go"}, "")
	want(t, h.write(2000), true, "File: a.go (whole, lines 1-5)\n")
}

func TestANamedChangeWarnsEveryFileThatItMayMean(t *testing.T) {
	var h history
	for _, name := range []string{"/w/a.md", "/w/docs/a.md", "/w/conf.d/b", "/w/c.md"} {
		h.read(name, source(name, 5), 0, 99)
	}
	h.call("Bash", args{"command": "git restore a.md conf.d"}, "")
	got := h.write(2000)
	want(t, got, true, "/w/a.md (whole, lines 1-5; may", "/w/docs/a.md (whole, lines 1-5; may", "/w/conf.d/b (whole, lines 1-5; may", "/w/c.md (whole, lines 1-5)")
}

func TestARunSaysWhenItIsNewerThanTheDoubt(t *testing.T) {
	var h history
	h.read("a.go", source("a", 50), 0, 5)
	h.call("Bash", args{"command": "make fmt"}, "")
	h.read("a.go", source("a", 50), 20, 25)
	want(t, h.write(2000), true, "@@ lines 1-5\n", "@@ lines 21-25, as seen or written after that\n")
}

func TestAFormatterDoesNotHideAnEarlierReset(t *testing.T) {
	var h history
	h.read("a.go", source("a", 5), 0, 99)
	reset := h.call("Bash", args{"command": "git reset --hard"}, "")
	h.call("Bash", args{"command": "make fmt"}, "")
	want(t, h.write(2000), true, string(reset.Ref)+" by git reset")
}

func TestAnOutputKeepsNoLineThatAnEditRemoved(t *testing.T) {
	var h history
	lines := source("a", 12)
	h.call("Bash", args{"command": "head -20 a.go; head -20 b.go"}, strings.Join(lines[:8], "\n"))
	h.edit("a.go", strings.Join(lines[6:], "\n"), "rewritten := entirely()")
	got := h.write(2000)
	want(t, got, true, lines[5], "rewritten := entirely()")
	want(t, got, false, lines[6], lines[7])

	h.call("Bash", args{"command": "cat c.go; ls"}, strings.Join(source("c", 5), "\n"))
	h.call("Write", args{"file_path": "c.go", "content": "package replacement"}, "done")
	want(t, h.write(2000), false, "c1 := ")
}

func TestSecretsAndPurgedTextStayOut(t *testing.T) {
	var h history
	h.read("conf", []string{`password = "changeme"`, "```", "end"}, 0, 99)
	h.edit("conf", "changeme", "q8Zr41xLm0Tt7vBn")
	h.read("gone", source("gone", 5), 0, 99).Purged = true
	got := h.write(2000)
	want(t, got, true, "````chat recall\nFile: conf (whole, lines 1-3; redacted")
	want(t, got, false, "q8Zr41xLm0Tt7vBn", "gone")
}

func TestLinesInViewCostNothingAndTheRestIsNamed(t *testing.T) {
	var h history
	h.read("/w/old.go", source("old", 400), 0, 999)
	h.read("/w/hot.go", source("hot", 20), 0, 99)
	h.edit("/w/hot.go", "compute(3)", "guess(3)")
	h.read("/w/seen.go", source("seen", 40), 0, 99)
	h.shown = transcript.View{{Entry: h.entries[len(h.entries)-1]}}
	got := h.write(600)
	want(t, got, true, "File: /w/hot.go (whole", "Read a file again before you change or rewrite it.\n```chat recall\n/w/old.go\n```")
	want(t, got, false, "seen")
	for most := 0; most < 3000; most += 37 {
		if size := tokens.Estimate(h.write(most)); size > most {
			t.Errorf("wrote %d tokens, want at most %d", size, most)
		}
	}
}

// A run that is not marked as in doubt is the file's text, at its stated lines.
func TestCopiesAreTrueToTheFile(t *testing.T) {
	checked := 0
	for seed := range uint64(300) {
		var h history
		pick, lines := rand.New(rand.NewPCG(seed, 0)), source("a", 60)
		for step := range 12 {
			from := pick.IntN(len(lines))
			if pick.IntN(2) == 0 {
				h.read("f", lines, from, from+1+pick.IntN(40))
				continue
			}
			to, added := min(len(lines), from+1+pick.IntN(3)), source(fmt.Sprint("s", step, "_"), 1+pick.IntN(4))
			h.edit("f", strings.Join(lines[from:to], "\n"), strings.Join(added, "\n"))
			lines = slices.Concat(lines[:from], added, lines[to:])
		}
		_, text, _ := strings.Cut(h.write(9000), "File: f (")
		text, _, _ = strings.Cut(text, "\n```")
		label, _, _ := strings.Cut(text, "\n")
		if strings.Contains(label, "may have changed") {
			continue
		}
		for run := range strings.SplitSeq(strings.TrimPrefix(strings.TrimPrefix(text, "partial)\n@@ "), "whole, "), "\n@@ ") {
			place, body, _ := strings.Cut(run, "\n")
			var first, last int
			truth := lines
			if n, _ := fmt.Sscanf(place, "lines %d-%d", &first, &last); n == 2 {
				truth = lines[min(first-1, len(lines)):min(last, len(lines))]
				checked++
			}
			if !strings.Contains(strings.Join(truth, "\n"), body) {
				t.Fatalf("seed %d: the run at %q is not in the file:\n%s", seed, place, body)
			}
		}
	}
	if checked < 150 {
		t.Errorf("only %d runs had exact line numbers", checked)
	}
}

func TestACrowdedViewKeepsOnlyTheLikeliestBlocks(t *testing.T) {
	var h history
	h.read("/w/a.go", source("a", 300), 0, 999)
	h.add(transcript.User, transcript.Event{Kind: transcript.Message, Origin: transcript.Typed, Text: "Now the next part."})
	for range 300 {
		h.call("Bash", args{"command": "ls"}, "")
	}
	h.edit("/w/a.go", "compute(150)", "guess(150)")
	want(t, h.write(5_000), true, "guess(150)", "compute(60)")
	crowded := h.set.Write(working.Input{Entries: h.entries, Tokens: 5_000, Free: 1_000, Count: tokens.Estimate})
	want(t, crowded, true, "guess(150)", "Read a file again")
	want(t, crowded, false, "compute(60)")
}
