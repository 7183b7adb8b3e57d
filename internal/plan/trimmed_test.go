package plan_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestFoldIsMadeThoughEveryOldTurnCarriesASkill(t *testing.T) {
	c := newChat(t, 20_000)
	c.user("Port the parser.")
	const skill = "---\nname: lint%d\ndescription: Lint it.\n---\nRun the linter twice."
	for i := range 5 {
		c.run(
			tool("Read", fmt.Sprintf(`{"file_path":"/skills/lint%d/SKILL.md"}`, i), fmt.Sprintf(skill, i)),
			shell(fmt.Sprint("./report ", i), prose(i, 9000), 0),
			shell(fmt.Sprint("./audit ", i), prose(i, 9000), 0),
		)
		wantIn(t, strings.Join(texts(c.next().View), ""), fmt.Sprintf(skill, 0))
	}
	if c.next().Fold == nil {
		t.Error("the history never needed a fold")
	}
}

func TestCopyLeavesOutLinesThatAPatchMayHaveReplaced(t *testing.T) {
	c := newChat(t, 8000)
	c.user("Update the tracker.")
	const tracker = "+## The lexer reads bytes\n+State: open\n+## The cache keys collide\n+State: open\n+That is all for this month.\n"
	c.run(tool("apply_patch", "*** Begin Patch\n*** Add File: todo.md\n"+tracker+"*** End Patch", "Done"))
	c.run(tool("apply_patch", "*** Begin Patch\n*** Update File: todo.md\n@@\n-State: open\n+State: done\n*** End Patch", "Done"))
	c.agent(prose(2, 40_000))
	c.user("Go on.")
	c.agent("Done.")
	_, copies, _ := strings.Cut(foldText(c.next().View), "File: todo.md")
	wantIn(t, copies, "(partial", "## The lexer reads bytes\n@@", "That is all for this month.")
	wantNotIn(t, copies, "State: ")
}
