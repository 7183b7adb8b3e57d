package doctor

import (
	"math"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/transcript"
)

func xs(n int) string { return strings.Repeat("x", n) }

// chain gives each event an entry of its own, under parent.
func chain(parent transcript.ID, events ...transcript.Event) []*transcript.Entry {
	var path []*transcript.Entry
	for _, ev := range events {
		e := &transcript.Entry{Role: transcript.User, Events: []transcript.Event{ev}}
		copy(e.Digest[:], ev.Text)
		e.Seal("s", parent)
		path, parent = append(path, e), e.ID
	}
	return path
}

func result(tool, text string) transcript.Event {
	return transcript.Event{Kind: transcript.Result, Tool: tool, Text: text}
}

func ofFile(spill plan.Spill, events ...transcript.Event) History {
	return File("f", &source.Transcript{Path: chain(transcript.ID{}, events...)}, spill)
}

func has(findings []Finding, code string) bool {
	for _, f := range findings {
		if f.Code == code && f.Advice != "" {
			return true
		}
	}
	return false
}

func TestSizesAreCharactersAndAnImageIs6400(t *testing.T) {
	image := result("Read", "ab")
	image.Images = 2
	got := ofFile(plan.Spill{}, result("Bash", "é世😀\n\"\\"), image, transcript.Event{Kind: transcript.Message, Text: xs(99_999)}).Retention
	if want := (Retention{Count: 2, TotalChars: 6 + 12_802, LargestChars: 12_802, ThresholdChars: 25_000}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOversizedIsStrictlyOverTwiceTheToolsBudgetPlus500(t *testing.T) {
	own := plan.Spill{Chars: 1000, Tools: map[string]int{"shell": 100}}
	for _, c := range []struct {
		name, tool string
		spill      plan.Spill
		most       int
	}{
		{"unknown tool", "mcp__db__query", plan.Spill{}, 50_500},
		{"shell", "Bash", plan.Spill{}, 60_500},
		{"shell's alias", "run_shell_command", plan.Spill{}, 60_500},
		{"alias with its own budget", "exec_command", own, 700},
		{"unknown tool with a global budget", "whatever", own, 2500},
		{"own budget while the global is off", "Read", plan.Spill{Chars: plan.Off, Tools: map[string]int{"read": 10}}, 520},
	} {
		for over := range 2 {
			h := ofFile(c.spill, result(c.tool, strings.Repeat("世", c.most+over)))
			if r := h.Retention; r.Oversized != over || r.InCompressionInput != (over == 1) || has(h.Findings, "oversized-results") != (over == 1) {
				t.Errorf("%s at %d: got %+v and %v, want %d oversized", c.name, c.most+over, r, h.Findings, over)
			}
		}
	}
}

func TestAnImageCountsTowardsOversized(t *testing.T) {
	for over := range 2 {
		ev := result("Read", xs(50_500-6400+over))
		ev.Images = 1
		if got := ofFile(plan.Spill{}, ev).Retention.Oversized; got != over {
			t.Errorf("got %d oversized, want %d", got, over)
		}
	}
}

func TestMarkedResultsAreCountedButNotFlagged(t *testing.T) {
	for marker, want := range map[string]int{
		"<persisted-output>\n": 0, "…12 tokens truncated…": 0, "[spilled: 90,000 characters at r-00000000]\n": 0,
		"the log was truncated\n": 1, "[spilled: milk]": 1,
	} {
		if got := ofFile(plan.Spill{}, result("Read", marker+xs(70_000))).Retention; got.Oversized != want || got.Count != 1 {
			t.Errorf("%q: got %+v, want %d oversized of 1", marker, got, want)
		}
	}
}

func TestABudgetThatIsOffFlagsNothing(t *testing.T) {
	ev := result("Bash", xs(70_000))
	ev.DisplayChars = 70_000
	for threshold, spill := range map[int]plan.Spill{
		0: {Chars: plan.Off}, 25_000: {Tools: map[string]int{"shell": plan.Off}}, math.MaxInt: {Chars: math.MaxInt},
	} {
		want := Retention{Count: 1, TotalChars: 70_000, LargestChars: 70_000, ThresholdChars: threshold}
		if got := ofFile(spill, ev).Retention; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestADisplayCopyIsLargeOverTwiceTheBudget(t *testing.T) {
	for tool, most := range map[string]int{"Read": 50_000, "Bash": 60_000} {
		for over := range 2 {
			ev := result(tool, "<persisted-output>")
			ev.DisplayChars = most + over
			if got := ofFile(plan.Spill{}, ev).Retention; got.LargeDisplays != over || got.InCompressionInput {
				t.Errorf("%s at %d: got %+v, want %d large", tool, most+over, got, over)
			}
		}
	}
}

func TestAClientHoldsOnlyWhatItsCompactionKept(t *testing.T) {
	for kept, want := range []int{1, 11, 111, 111, 111} {
		path := chain(transcript.ID{}, transcript.Event{Text: "rules"}, result("a", xs(100)), result("b", xs(10)),
			transcript.Event{Origin: transcript.Summary, Text: "so far"}, result("c", "x"))
		path[0].Role, path[3].Compacts, path[3].Kept = transcript.System, true, kept
		imported := &replay.Session{Entries: path}
		imported.Info.Leaf = path[4].ID
		for _, h := range []History{File("f", &source.Transcript{Path: path}, plan.Spill{}), Session(imported, plan.Spill{})} {
			if h.Retention.TotalChars != want || h.Breakdown[0].Kind != Prompt || h.Compactions != 1 {
				t.Errorf("kept %d: got %+v, want %d characters after the prompt", kept, h, want)
			}
		}
	}
}

func TestAnOversizedResultIsListedBehindLargerOnes(t *testing.T) {
	big := result("Bash", xs(60_000))
	h := ofFile(plan.Spill{}, big, big, big, result("Read", xs(51_000)), big, big, big)
	if last := h.Largest[len(h.Largest)-1]; !last.Oversized || !strings.Contains(h.Findings[0].Text, string(last.Ref)) {
		t.Errorf("got %+v and %v, want the oversized result last, and named", h.Largest, h.Findings)
	}
}

func TestATrimIsNoSpill(t *testing.T) {
	e := chain(transcript.ID{}, result("Bash", xs(90_000)))[0]
	for text, want := range map[string]bool{"[omitted: r-aaaaaaaa]\nPlan mode is active.": false, "[spilled: 90,000 characters at r-aaaaaaaa]": true} {
		got := measure(transcript.View{{Entry: e, Swaps: []transcript.Swap{{Text: text}}}}, plan.Spill{})[0]
		if got.Spilled != want || got.Oversized {
			t.Errorf("%q: got %+v, want it spilled: %t", text, got, want)
		}
	}
}
