package plan_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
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
	c.agent(prose(1, 3000) + " Shall I drop the legacy table?")
	c.user("yes")
	c.user("<task-notification>build finished</task-notification>")
	c.agent("Dropped.")
	c.user("Carry on.")
	fold := foldText(c.workUntil(4).View)
	wantIn(t, fold, rule, "Shall I drop the legacy table?\n[user ", "] yes\n", " not shown: r-")
	wantNotIn(t, fold, "build finished")
}

func TestStateShowsPlanFilesCommitsAndStaleTests(t *testing.T) {
	c := newChat(t, 16_000)
	c.user("Port the parser.")
	c.run(tool("TodoWrite", `{"todos":[{"content":"Old step","status":"pending"}]}`, "ok"))
	c.run(tool("TodoWrite", `{"todos":[{"content":"Port lexer","status":"completed"},{"content":"Port grammar","status":"in_progress"}]}`, "ok"))
	c.run(tool("Edit", `{"file_path":"/w/app/lexer.go"}`, "ok"))
	c.run(shell(`cd /w/app && git commit -m "Port the lexer"`, "[main 4f2a9c1] Port the lexer\n 1 file changed", 0))
	c.run(shell("cd /w/app && go test ./...", "--- FAIL: TestLex (0.00s)\n    lexer_test.go:9: got 3 tokens, want 4\nFAIL\nexit status 1", 1))
	c.run(tool("Edit", `{"file_path":"/w/app/grammar.go"}`, "ok"))
	refused := tool("Edit", `{"file_path":"/w/app/vendor.go"}`, "no")
	refused.outcome.Status = transcript.Denied
	c.run(refused)
	fold := foldText(c.workUntil(3).View)
	wantIn(t, fold, "Working folder: /w/app\n", "[done] Port lexer; [doing] Port grammar", "since the last commit: grammar.go\n", "before the last commit: lexer.go\n",
		"4f2a9c1 Port the lexer", "go test ./... → failed (exit 1): --- FAIL: TestLex (0.00s) lexer_test.go:9: got 3 tokens, want 4; 1 file edited since",
		"Edit vendor.go → denied")
	if got := strings.Count(fold, "/w/app"); got != 1 {
		t.Errorf("the working folder stands %d times, want once", got)
	}
}

func TestRowsCollapseRepeatsAndCountTheRest(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Port the parser.")
	c.run(shell("./deploy.sh", "error: quota exceeded\nbye", 1))
	c.run(shell("./deploy.sh", "error: quota exceeded\nbye", 1))
	c.run(use{tool: "Bash", args: `{"command":"./migrate.sh"}`, output: "error: looks bad, but nothing says so"})
	wantIn(t, foldText(c.workUntil(2).View), "Bash ./deploy.sh → failed (exit 1), 25 ×2: error: quota exceeded\n", "./migrate.sh → unknown, 37: error: looks bad")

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

func TestIndexIsBoundedAndAtMostHalfGlossary(t *testing.T) {
	c := newChat(t, 20_000)
	c.user("Port the parser.")
	for i := range 3000 {
		c.run(tool("Read", fmt.Sprintf(`{"file_path":"pkg%d/file_%d.go"}`, i%40, i), fmt.Sprintf("func parseThing%d() 2026-03-01T10:15:22.123456Z", i)))
	}
	fold := foldText(c.next().View)
	_, glossary, found := strings.Cut(fold, "=== Glossary")
	if got := tokens.Estimate(fold); !found || got > 9500 || 2*textutil.Chars(glossary) > textutil.Chars(fold) {
		t.Errorf("the index has %d tokens, and its glossary %d of %d characters", got, len(glossary), len(fold))
	}
	wantNotIn(t, glossary, "2026-03", "123456Z")
}

func TestMarkerNamesNoToolThatTheModelLacks(t *testing.T) {
	c := newChat(t, 8000)
	c.call.Reach = plan.ByAsking
	c.user("Port the parser.")
	text, _ := shownAs(c, tool("Read", "{}", prose(1, 30000)))
	wantNotIn(t, text+foldText(c.workUntil(2).View), "history_")
}
