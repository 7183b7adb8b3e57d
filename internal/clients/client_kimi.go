package clients

import (
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// Kimi Code is the successor of Kimi CLI, with a home of its own.
var kimiCode = Client{
	Name: "Kimi Code", Agent: "kimi", Home: Home{"KIMI_CODE_HOME", ".kimi-code"},
	History: History{Folders: []string{"sessions"}, Patterns: []string{"wire.jsonl"}, Subagent: "agent-*/*"},
}

var kimiCLI = Client{
	Name: "Kimi CLI", Agent: "kimi", Home: Home{"KIMI_SHARE_DIR", ".kimi"},
	History: History{Folders: []string{"sessions"}, Patterns: []string{"wire.jsonl", "context.jsonl"}, Subagent: "subagents/*/*"},
	vocabulary: vocabulary{
		tools: map[tool]string{
			readTool: `ReadFile ReadMediaFile`, editTool: `StrReplaceFile`, writeTool: `WriteFile`,
			todoTool: `SetTodoList TodoList`, fetchTool: `FetchURL`, searchTool: `SearchWeb`,
		},
		summaries: []string{"<system>Previous context has been compacted"},
		notices:   []string{"<system>CHECKPOINT "},
		envelopes: []envelope{{open: openKimi, tools: setOf(`Shell Bash`)}},
		refusals:  []string{"The tool call is rejected by the user"},
		cuts:      []string{"Output is truncated to fit in the message"},
	},
}

// openKimi reads the note that Kimi puts before a command's output.
func openKimi(text string) (opened, bool) {
	if body, ok := strings.CutPrefix(text, "<system>Command executed successfully.</system>"); ok {
		return opened{body: strings.TrimPrefix(body, "\n"), outcome: transcript.Exited(0)}, true
	}
	rest, ok := strings.CutPrefix(text, "<system>ERROR: Command failed with exit code: ")
	if !ok {
		return opened{}, false
	}
	_, body, _ := strings.Cut(rest, "</system>")
	outcome, ok := exited(leading(rest, isName))
	return opened{body: strings.TrimPrefix(body, "\n"), outcome: outcome}, ok
}
