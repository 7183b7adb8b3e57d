package web

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

func TestListFiltersSortsAndGroups(t *testing.T) {
	s := newSite(t, testBudget)
	day := func(n int) time.Time { return time.Date(2026, 3, n, 12, 0, 0, 0, time.Local) }
	for title, session := range map[string]transcript.Session{
		"## Mend the **cache** now": {ID: "a", Agent: "codex", Repo: "web", Updated: day(1)},
		"Write the parser now":      {ID: "b", Agent: "claude-code", Repo: "api", Updated: day(2)},
		"Add a test of it":          {ID: "c", Agent: "codex", Repo: "web", Updated: day(3), Parent: "b"},
		"Bump the cache size":       {ID: "d", Agent: "pi", Updated: day(4)},
	} {
		s.ingestIn(session, `{"role":"user","content":"`+title+`"}`)
	}
	s.get("", "<strong>Mend the cache now</strong>", `class="depth-1"><a data-row id="session-c"`)
	rows := regexp.MustCompile(`id="session-(\w)"`)
	for query, want := range map[string]string{
		"": "dbca", "sort=oldest": "abcd", "sort=title": "dabc", "sort=repo": "bcad", "sort=agent": "bcad",
		"title=CACHE+the": "da", "repo=web": "ca", "agent=pi": "d", "since=2026-03-02&until=2026-03-03": "bc", "title=giraffe": "",
	} {
		var got strings.Builder
		for _, m := range rows.FindAllStringSubmatch(s.get("?"+query), -1) {
			got.WriteString(m[1])
		}
		if got.String() != want {
			t.Errorf("%q lists %q, want %q", query, got.String(), want)
		}
	}
	for _, path := range []string{"?since=soon", "stats?since=soon"} {
		s.get(path, `value="soon"`, `class="mistake"`)
	}
	s.get("search?q=parser", "in Write the parser now")
	s.get("event?ref="+refPattern().FindString(s.get("search?q=parser")), ">Write the parser now</a>")
	s.get("session?id=b", `id="session-id">b<`)
	s.get("stats", "No requests to count")
	s.get("stats?simulate=1&by=agent&repo=api", "Simulated:", "<td>claude-code</td>")
}
