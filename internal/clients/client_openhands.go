package clients

import "strings"

var openHands = Client{
	Name: "OpenHands", Agent: "openhands", Home: Home{Default: ".openhands"},
	History: History{
		Folders:  []string{"conversations", "sessions"},
		Patterns: []string{"events/event-00000-*.json", "events/0.json", "base_state.json"},
	},
	vocabulary: vocabulary{
		tools:        map[tool]string{shellTool: `execute_bash terminal`, editTool: `file_editor`, todoTool: `task_tracker`, agentTool: `delegate`},
		injectedTags: strings.Fields(`REPOSITORY_INFO RUNTIME_INFORMATION REPOSITORY_INSTRUCTIONS EXTRA_INFO`),
		trailers: []envelope{{
			open:  trailer("[Command finished with exit code ", "[The command completed with exit code "),
			tools: setOf(`execute_bash terminal bash`),
		}},
		refusals: []string{"Action rejected: "},
		cuts:     []string{"[... Observation truncated due to length ...]"},
	},
}
