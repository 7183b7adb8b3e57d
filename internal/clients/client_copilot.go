package clients

import "strings"

var copilot = Client{
	Name: "Copilot CLI", Agent: "copilot-cli", Home: Home{"COPILOT_HOME", ".copilot"},
	History: History{Folders: []string{"session-state"}, Patterns: []string{"events.jsonl", "session-state/*.jsonl"}},
	vocabulary: vocabulary{
		tools: map[tool]string{
			shellTool: `read_bash write_bash read_powershell write_powershell`,
			readTool:  `view`, writeTool: `create`, todoTool: `update_todo`, agentTool: `read_agent`,
		},
		injectedTags:   strings.Fields(`skill-context current_datetime sql_tables tools_changed_notice`),
		injectedBlocks: []string{"<reminder>\n<sql_tables>", "<reminder>\n<todo_status>"},
		trailers:       []envelope{{open: openCopilot, tools: setOf(`bash powershell read_bash write_bash read_powershell write_powershell`)}},
		refusals:       []string{"Permission denied and could not request permission from user"},
		backgrounded:   []string{"Agent started in background"},
	},
}

// openCopilot reads the closing line of Copilot CLI's shell tools.
func openCopilot(text string) (opened, bool) {
	body, line := cutLastLine(text)
	rest, ok := cutPrefix(line, "<shellId: ", "<command with shellId: ", "<exited ", "<command started in ")
	if !ok || !strings.HasSuffix(rest, ">") {
		return opened{}, false
	}
	if outcome, ok := exited(between(rest, "with exit code ", ">")); ok {
		return opened{body: body, outcome: outcome}, true
	}
	_, id, _ := strings.Cut(line, "shellId: ")
	return opened{body: text, outcome: unknown, running: leading(id, isName)}, true
}
