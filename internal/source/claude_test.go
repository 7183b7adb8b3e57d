package source

import (
	"fmt"
	"strings"
	"testing"
)

// claudeLines writes a record for each "uuid parent [members]". An id that
// starts with "a" is the assistant's, and the id is the message's text too.
func claudeLines(specs ...string) string {
	var b strings.Builder
	for _, spec := range specs {
		parts := strings.SplitN(spec+" ", " ", 3)
		role, parent := "user", "null"
		if parts[0][0] == 'a' {
			role = "assistant"
		}
		if parts[1] != "-" {
			parent = `"` + parts[1] + `"`
		}
		fmt.Fprintf(&b, `{"type":%q,"sessionId":"s1","uuid":%q,"parentUuid":%s,"message":{"role":%[1]q,"content":%[2]q}%[4]s}`+"\n",
			role, parts[0], parent, parts[2])
	}
	return b.String()
}

func texts(t *Transcript) string {
	var words []string
	for _, e := range t.Path {
		words = append(words, e.Events[0].Text)
	}
	return strings.Join(words, " ")
}

func TestClaudeFollowsTheLiveBranch(t *testing.T) {
	for want, specs := range map[string][]string{
		"u1 a1 u4":       {"u1 -", "a1 u1", "u2 a1", "a2 u2", "u3 a1", "u4 a1"},
		"u2 a2":          {"u1 -", "a1 u1", "u2 -", "a2 u2"},
		"u1 a1 u2 a2 u4": {"u1 -", "a1 u1", "u2 a1", "a2 u2", "u3 a1", "a3 u3", "u4 a2"},
		"u1 a1 a2 u2":    {"u1 -", "a1 u1", "a2 u1", "u2 a1"},
		"u1 a1 u2 a2":    {"u1 -", "a1 -", "u2 -", "a2 -"},
		"u1 a1":          {`u0 gone ,"sessionId":"s0"`, "u1 -", "a1 u1"},
	} {
		got := mustRead(t, claudeLines(specs...))
		if texts(got) != want || got.Session.ID != "s1" || len(got.Entries) != len(specs) {
			t.Errorf("%q: session %s with path %q and %d entries, want s1 with %q and all", specs, got.Session.ID, texts(got), len(got.Entries), want)
		}
	}
}

func TestClaudeSubagentsAreSessionsOfTheirOwn(t *testing.T) {
	const side = ` ,"isSidechain":true`
	describe := func(t *Transcript) string { return t.Session.ID + "<" + t.Session.Parent + ": " + texts(t) }
	if got, want := describe(mustRead(t, claudeLines("u1 -"+side+`,"agentId":"x"`))), "s1/agent-x<s1: u1"; got != want {
		t.Errorf("own file = %q, want %q", got, want)
	}
	main := mustRead(t, claudeLines("u1 -", "u2 -"+side, "u3 -"+side, "a2 u2"+side, "a3 u3"+side, "a1 u1"))
	got := describe(main)
	for _, sub := range main.Subagents {
		got += "; " + describe(sub)
	}
	if want := "s1<: u1 a1; s1/agent-u2<s1: u2 a2; s1/agent-u3<s1: u3 a3"; got != want {
		t.Errorf("inline = %q, want %q", got, want)
	}
}

func TestDisplayCopyIsCountedInCharacters(t *testing.T) {
	if got, want := displayChars([]byte(`{"stdout" : "é\n\"","lines":[{"a":"bc"}],"n":12,"b":"\u00e9\\"}`)), 7; got != want {
		t.Errorf("displayChars = %d, want %d", got, want)
	}
}

func TestQueuedInputNeverPartsACallFromItsResult(t *testing.T) {
	const (
		queued = `{"type":"assistant","uuid":"1","message":{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"f","input":{}}]}}
{"type":"queue-operation","operation":"enqueue","content":"<task-notification>done</task-notification>"}
{"type":"queue-operation","operation":"enqueue","content":"use tabs"}
{"type":"queue-operation","operation":"remove"}
`
		result = `{"type":"user","uuid":"2","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"y"}]}}`
	)
	checkPath(t, mustRead(t, queued+result), "call f: {}\nresult f unknown: y\ntyped: use tabs\n")
	checkPath(t, mustRead(t, queued), "call f: {}\ntyped: use tabs\n")
}
