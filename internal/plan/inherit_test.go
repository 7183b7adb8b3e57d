package plan_test

import (
	"strings"
	"testing"
)

func TestTurnsKeptAfterAClientsSummaryAreNotAppliedTwice(t *testing.T) {
	read := tool("Read", `{"file_path":"/w/a.go"}`, "1\tpackage lexer\n2\tconst deepestNesting = 10\n")
	edit := tool("Edit", `{"file_path":"/w/a.go","old_string":"package lexer","new_string":"package lexer\nimport \"os\""}`, "done")
	before := newChat(t, 20_000)
	before.user("Port the parser.")
	before.run(read)
	before.run(edit)
	entries := before.path.Entries()

	c := newChat(t, 20_000)
	c.user("This session is being continued from a previous conversation. The port is half done.")
	for _, kept := range entries[len(entries)-2:] {
		c.path.Append(kept)
	}
	c.path.Inherit(entries)
	wantIn(t, strings.Join(texts(c.next().View), "\n"), "package lexer\nimport \"os\"\nconst deepestNesting = 10")
}
