package clients

import (
	"cmp"
	"path/filepath"
	"strings"
)

var copilot = Client{
	Name: "Copilot CLI", Agent: "copilot-cli", Home: Home{"COPILOT_HOME", ".copilot"},
	History:   History{Folders: []string{"session-state"}, Patterns: []string{"events.jsonl", "session-state/*.jsonl"}},
	Anonymous: true,
	Command:   "copilot", launch: launchCopilot,
	Offline: strings.Fields(`-v app login help config update version memories plugin mcp skill instruction lsp sandbox completion`),
	vocabulary: vocabulary{
		tools: map[tool]string{
			shellTool: `read_bash write_bash read_powershell write_powershell`,
			readTool:  `view`, writeTool: `create`, todoTool: `update_todo`, agentTool: `read_agent`,
		},
		injectedTags:   strings.Fields(`skill-context current_datetime sql_tables tools_changed_notice`),
		injectedBlocks: []string{"<reminder>\n<sql_tables>", "<reminder>\n<todo_status>"},
		summaries:      []string{"Some of the conversation history has been summarized to free up context.", "The conversation history has been summarized to free up context."},
		injections:     []injection{{opening: copilotInstructions, hold: Instructions, label: "instruction file", name: copilotInstructionFile}},
		trailers:       []envelope{{open: openCopilot, tools: setOf(`bash powershell read_bash write_bash read_powershell write_powershell`)}},
		refusals:       []string{"Permission denied and could not request permission from user"},
		backgrounded:   []string{"Agent started in background"},
	},
}

const copilotInstructions = "Custom instructions from "

func copilotInstructionFile(text string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(firstLine(text), copilotInstructions), ". Apply these")
	return name
}

// launchCopilot reroutes the user's own provider. Copilot CLI documents no base URL for GitHub's models.
func launchCopilot(l *Launch) error {
	const variable = "COPILOT_PROVIDER_BASE_URL"
	upstream := l.Getenv(variable)
	if upstream == "" && !l.FixedUpstream {
		l.bypass("only a provider in " + variable + " can be pointed at it, and none is set")
		return nil
	}
	if list := cmp.Or(l.Getenv("COPILOT_PROVIDERS_CONFIG"), filepath.Join(l.home, "providers.json")); l.Stat(list) == nil {
		l.bypass("the providers in " + list + " are not pointed at it")
	}
	if l.Getenv("COPILOT_PROVIDER_TRANSPORT") != "" {
		l.setenv("COPILOT_PROVIDER_TRANSPORT", "http") // the proxy carries no WebSockets
	}
	kind := l.Getenv("COPILOT_PROVIDER_TYPE")
	return l.routeVariable(variable, upstream, BaseStyle(kind != "anthropic" && kind != "azure"))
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
