package clients

import "strings"

var gemini = Client{
	Name: "Gemini CLI", Agent: "gemini-cli", Home: Home{Variable: "GEMINI_CLI_HOME"},
	History: History{
		Folders: []string{".gemini/tmp"}, Subagent: "chats/*/*",
		Patterns: []string{"chats/*.json", "chats/*.jsonl", "chats/*/*.json", "chats/*/*.jsonl"},
	},
	vocabulary: vocabulary{
		tools: map[tool]string{
			shellTool: `run_shell_command`, readTool: `read_many_files`, grepTool: `search_file_content`,
			editTool: `replace`, todoTool: `write_todos`, searchTool: `google_web_search`,
		},
		summaries:     []string{"<state_snapshot>"},
		notices:       []string{"This is the Gemini CLI. We are setting up the context"},
		wholeNotices:  []string{"System: Please continue."},
		envelopes:     []envelope{{open: openReport, tools: setOf(`run_shell_command`)}},
		refusals:      []string{"[Operation Cancelled] Reason: User "},
		interruptions: []string{"[Operation Cancelled]", "Command was cancelled by user"},
		cuts:          []string{"... [CONTENT TRUNCATED] ...", "[CONTENT TRUNCATED]", "Tool output was too large and has been truncated"},
	},
}

// openReport reads the fields that Gemini CLI and Qwen Code put around output.
func openReport(text string) (opened, bool) {
	if !hasPrefix(text, "Command: ", "Output: ") {
		return opened{}, false
	}
	var o opened
	fields := 0
	for ; fields < 6; fields++ {
		before, line := cutLastLine(text)
		if code, ok := strings.CutPrefix(line, "Exit Code: "); ok && o.outcome.Status == "" {
			o.outcome, ok = exited(code)
			if !ok {
				o.outcome = unknown
			}
		} else if !hasPrefix(line, "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: (none)", "Stderr: (empty)") {
			break
		}
		text = before
	}
	o.body = strings.TrimPrefix(text, "Output: ")
	if hasPrefix(text, "Command: ") {
		if _, body, ok := strings.Cut(text, "\nOutput: "); ok {
			o.body = body
		}
	}
	return o, fields > 0
}
