package plan_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

func TestThreadKeepsRulesAndTheQuestionBehindAYes(t *testing.T) {
	c := newChat(t, 10_000)
	c.user("Port the parser.")
	c.agent("Starting.")
	const rule = "Never push to main.\nAsk me first,  always."
	c.user(rule)
	for i := range 60 {
		c.agent(prose(i, 700))
		c.user("next: " + prose(i, 600))
	}
	c.agent(prose(1, 900) + " Shall I drop the legacy table?")
	c.user("yes")
	c.user("<task-notification>build finished</task-notification>")
	c.agent("Dropped.")
	c.user("Carry on.")
	fold := foldText(c.workUntil(4).View)
	wantIn(t, fold, rule, "Shall I drop the legacy table?\n[user ", "] yes\n", " not shown: r-")
	wantNotIn(t, fold, "build finished")
}

func TestRowsAccountForEveryFoldedCall(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Port the parser.")
	c.run(shell("./deploy.sh", "error: quota exceeded\nbye", 1))
	c.run(shell("./deploy.sh", "error: quota exceeded\nbye", 1))
	c.run(use{tool: "Bash", args: `{"command":"./migrate.sh"}`, output: "error: looks bad, but nothing says so"})
	next := c.workUntil(9)
	fold := foldText(next.View)
	calls := 0
	for _, row := range regexp.MustCompile(`(?m)^r-\w+ .* → [^×\n]*(?:×(\d+))?|^\((\d+) other calls not shown: r-\w+ to r-\w+\)`).FindAllStringSubmatch(fold, -1) {
		n, _ := strconv.Atoi(row[1] + row[2])
		calls += max(1, n)
	}
	if calls != next.Fold.Turns/2 {
		t.Errorf("the rows account for %d calls, want %d:\n%s", calls, next.Fold.Turns/2, fold)
	}
}

func TestCursorSurvivesThreeFolds(t *testing.T) {
	c := newChat(t, 8000)
	c.user("List the tickets.")
	const token = `"next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA+/x8="`
	c.run(tool("list_tickets", "{}", `{"api_key": "`+secret+`", `+token+`}`))
	for window := 2; window <= 4; window++ {
		wantIn(t, foldText(c.workUntil(window).View), token)
	}
}

func TestIndexIsBoundedAndAtMostAThirdGlossary(t *testing.T) {
	c := newChat(t, 20_000)
	c.user("Port the parser.")
	for i := range 3000 {
		c.run(tool("Read", fmt.Sprintf(`{"file_path":"pkg%d/file_%d.go"}`, i%40, i), fmt.Sprintf("func parseThing%c() 2026-03-01T10:15:22.123456Z", 'A'+i%26)))
	}
	fold, _, _ := strings.Cut(foldText(c.next().View), "\nBelow are files")
	_, glossary, found := strings.Cut(fold, "=== Glossary")
	if got := tokens.Estimate(fold); !found || got > 9500 || 3*textutil.Chars(glossary) > textutil.Chars(fold) {
		t.Errorf("the index has %d tokens, and its glossary %d of %d characters", got, len(glossary), len(fold))
	}
	wantNotIn(t, glossary, "2026-03", "123456Z")
}

func TestRemarksAreLabelledAndAnnouncementsAreDropped(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Port the parser.")
	for i, text := range []string{
		"Now let me look at how the grammar handles comments and the like.",
		"The lexer fails because it reads bytes where it needs runes. Let me rewrite it.",
		"I'll drop the cache instead, because its keys turn out to collide.",
	} {
		id := fmt.Sprint("remark_", i)
		c.add(transcript.Assistant, message(text), transcript.Event{Kind: transcript.Call, Tool: "Bash", CallID: id, Text: `{"command":"ls"}`})
		c.add(transcript.User, transcript.Event{Kind: transcript.Result, CallID: id, Text: "lex.go"})
	}
	c.agent(prose(2, 40_000))
	c.user("Go on.")
	c.agent("Done.")
	fold := foldText(c.next().View)
	if !regexp.MustCompile(`\[remark r-\w+\] The lexer fails .* runes\.\n\[intention r-\w+\] I'll drop the cache`).MatchString(fold) {
		t.Errorf("want a remark and then an intention in:\n%s", fold)
	}
	wantNotIn(t, fold, "let me look", "Let me rewrite")
}

func TestProbesAndResolvedErrorsGiveWayFirst(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Port the parser.")
	c.run(shell("./migrate --check", "error: the column is missing", 1))
	c.run(shell("cat notes.txt", "plain", 0))
	for i := range 90 {
		c.run(shell(fmt.Sprint("ls node_modules/probe", i), "index.js", 0))
		c.run(shell(fmt.Sprint("./lint try ", i), "error: no such flag", 1))
	}
	c.run(shell("./lint try", "fine", 0))
	c.agent(prose(2, 40_000))
	c.user("Go on.")
	c.agent("Done.")
	fold := foldText(c.next().View)
	wantIn(t, fold, "./migrate --check", "cat notes.txt", "other calls not shown")
	wantNotIn(t, fold, "ls node_modules/probe0 ")
}

func TestCallsTooOldForARowAreCountedAndADenialLasts(t *testing.T) {
	c := newChat(t, 20_000)
	c.user("Port the parser.")
	c.run(use{tool: "Bash", args: `{"command":"git push --force"}`, output: "no", outcome: transcript.Outcome{Status: transcript.Denied}})
	for i := range 2300 {
		c.run(tool("Grep", fmt.Sprintf(`{"pattern":"word%d"}`, i), "nothing"))
	}
	next := c.next()
	fold := foldText(next.View)
	wantIn(t, fold, "git push --force → denied", "("+textutil.Number(next.Fold.Turns/2-strings.Count(fold, " → ")+1)+" other calls not shown")
}
