package source

import (
	"strings"
	"testing"
)

func TestAClaudeForkNamesItsSource(t *testing.T) {
	const summary = `{"type":"user","uuid":"u","sessionId":"new","isCompactSummary":true,MORE"message":{"role":"user","content":"TEXT"}}`
	for _, tc := range []struct{ more, text, want string }{
		{`"forkedFrom":{"sessionId":"old"},`, "So far.", "old"},
		{"", "So far. For more, read the full transcript at: /p/old.jsonl", "old"},
		{"", "So far. For more, read the full transcript at: /p/new.jsonl", ""},
	} {
		first := parseObject([]byte(strings.NewReplacer("MORE", tc.more, "TEXT", tc.text).Replace(summary)))
		d := &draft{}
		readClaude(d, []record{{fields: first}})
		if d.Session.Parent != tc.want {
			t.Errorf("%s%s: got the parent %q, want %q", tc.more, tc.text, d.Session.Parent, tc.want)
		}
	}
}
