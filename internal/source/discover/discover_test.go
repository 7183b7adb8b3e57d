package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestFindListsEachClientNewestFirst(t *testing.T) {
	home := t.TempDir()
	for variable, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": filepath.Join(home, "moved"),
		"PI_CODING_AGENT_DIR": "", "PI_CODING_AGENT_SESSION_DIR": "~/pi",
	} {
		t.Setenv(variable, value)
	}
	for i, name := range []string{
		".claude/projects/p/a.jsonl", "moved/sessions/2026/rollout-b.jsonl", "pi/c.jsonl", ".claude/projects/p/a/subagents/agent-d.jsonl",
		".claude/projects/p/notes.md", ".codex/sessions/rollout-overridden.jsonl", "moved/sessions/rollout-e.jsonl.zst",
	} {
		path, when := filepath.Join(home, name), time.Unix(int64(1e9+i), 0)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, when, when)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	h := Find()
	var got []string
	for _, f := range h.Files {
		got = append(got, fmt.Sprintf("%s %s %t", f.Client, filepath.Base(f.Path), f.Subagent))
	}
	want := []string{"Codex rollout-e.jsonl.zst false", "Claude Code agent-d.jsonl true", "Pi c.jsonl false", "Codex rollout-b.jsonl false", "Claude Code a.jsonl false"}
	if !slices.Equal(got, want) || len(h.Problems) > 0 {
		t.Errorf("got %q with problems %v, want %q", got, h.Problems, want)
	}
}
