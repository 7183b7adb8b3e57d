package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/plan"
)

// shownAs gives how the last of uses shows in the next view.
func shownAs(c *chat, uses ...use) (text string, spilled bool) {
	c.tb.Helper()
	c.run(uses...)
	view := c.next().View
	return view[len(view)-1].Text(len(uses) - 1)
}

func TestSpillLimitsAreInCharactersAndByTool(t *testing.T) {
	for _, test := range []struct {
		tool  string
		chars int
		spill plan.Spill
		want  bool
	}{
		{"Grep", 25_000, plan.Spill{}, false},
		{"Grep", 25_001, plan.Spill{}, true},
		{"Read", 28_000, plan.Spill{}, false},
		{"Read", 28_000, plan.Spill{Chars: 25_000}, true},
		{"Read", 400_000, plan.Spill{}, true},
		{"exec_command", 30_000, plan.Spill{}, false},
		{"Bash", 30_001, plan.Spill{}, true},
		{"Bash", 2_001, plan.Spill{Chars: 2000}, true},
		{"run_shell_command", 2_001, plan.Spill{Tools: map[string]int{"shell": 2000}}, true},
		{"Read", 40_000, plan.Spill{Tools: map[string]int{"read": plan.Off}}, false},
		{"Read", 40_000, plan.Spill{Chars: plan.Off}, false},
	} {
		c := newChat(t, 200_000)
		c.settings.Spill = test.spill
		c.user("Go.")
		text, got := shownAs(c, tool(test.tool, "{}", strings.Repeat("語", test.chars)))
		if got != test.want || !utf8.ValidString(text) {
			t.Errorf("%s with %d characters under %+v: spilled %v, want %v", test.tool, test.chars, test.spill, got, test.want)
		}
	}
}

func TestSpillScalesDownUnderASmallBudget(t *testing.T) {
	c := newChat(t, 5000)
	c.user("Go.")
	if text, spilled := shownAs(c, tool("Read", "{}", strings.Repeat("x", 9000))); !spilled || len(text) > 1200 {
		t.Errorf("spilled %v to %d characters, want a preview of about 800", spilled, len(text))
	}
}

func TestResultCutByTheClientIsCutAgainOnlyToFit(t *testing.T) {
	output := "Warning: truncated output (original token count: 90000)\n" + prose(1, 20000) + "…81234 tokens truncated…" + prose(2, 20000)
	for budget, want := range map[int]bool{30_000: false, 6_000: true} {
		c := newChat(t, budget)
		c.user("Go.")
		if _, got := shownAs(c, tool("exec_command", "{}", output)); got != want {
			t.Errorf("budget %d: spilled %v, want %v", budget, got, want)
		}
	}
}

func TestHundredResultsShareTheBudget(t *testing.T) {
	c := newChat(t, 16_000)
	c.user("Go.")
	c.workUntil(2)
	uses := []use{tool("Read", "{}", "tiny")}
	for i := range 99 {
		uses = append(uses, tool("Read", fmt.Sprintf(`{"file_path":"f%d"}`, i), prose(i, 5000)))
	}
	results := c.run(uses...)
	view := c.next().View
	for i, ev := range results {
		text, spilled := view[len(view)-1].Text(i)
		if spilled != (i > 0) || spilled && !strings.Contains(text, string(ev.Ref)) {
			t.Fatalf("result %d shows as %q", i, text)
		}
	}
}

func TestImagesStayUnlessTheyCannotFit(t *testing.T) {
	shots := tool("screenshot", "{}", "taken")
	shots.images = 6
	for budget, want := range map[int]string{30_000: "taken", 6_000: "6 images"} {
		c := newChat(t, budget)
		c.user("Go.")
		text, _ := shownAs(c, shots)
		wantIn(t, text, want)
	}
}

func TestPreviewHasBothEndsTheRefAndHiddenNames(t *testing.T) {
	c := newChat(t, 100_000)
	c.user("Go.")
	filler := strings.Repeat("plain words only\n", 2000)
	text, _ := shownAs(c, shell("make", "first line\n"+filler+"see pkg/deep/hidden_file.go\n"+cursor(7)+"\n"+filler+"last line", 0))
	ref := c.path.Entries()[2].Events[0].Ref
	wantIn(t, text, "first line\n", "last line\n", string(ref), "68,096 characters", "pkg/deep/hidden_file.go", cursor(7), "lines 119-3886 hidden")
	if len(text) > 4500 {
		t.Errorf("the preview has %d characters, want about 4,000", len(text))
	}
}
