package clients

import (
	"cmp"
	_ "embed"
	"strings"
)

var pi = Client{
	Name: "Pi", Agent: "pi", Home: Home{"PI_CODING_AGENT_DIR", ".pi/agent"},
	titles:     []TitleRecord{{where: "type", is: "session_info", path: "name", bare: true}},
	History:    History{Folders: []string{"sessions"}, Variable: "PI_CODING_AGENT_SESSION_DIR", Patterns: []string{"*.jsonl"}},
	userAgents: []string{"pi/", "pi ("}, Anonymous: true,
	Offline: piCommands,
	Command: "pi", launch: launchPi, Settings: "models.json", BaseURLs: urlsAt("providers.@values.#.baseUrl"),
	vocabulary: vocabulary{
		injectedBlocks: []string{`<skill name="`},
		summaries: []string{
			"The conversation history before this point was compacted",
			"The following is a summary of a branch that this conversation came back from",
		},
		refusals:      []string{"Tool execution was blocked"},
		interruptions: []string{"Operation aborted", "Skipped due to queued user message", "No result provided"},
		cuts:          []string{"[Showing lines ", "[Showing last "},
	},
}

// piCommands call no model. Pi looks for them in the first argument only.
var piCommands = strings.Fields(`install remove uninstall update list config`)

//go:embed client_pi.js
var piExtension string

// launchPi sets up Pi with an extension. Only Pi knows the URLs of its built-in
// models and logins, so the extension asks for each one's route. Pi has no MCP,
// and the proxy adds the tools.
func launchPi(l *Launch) error {
	if l.Args.opensWith(piCommands...) {
		return nil
	}
	provider, _, _ := strings.Cut(cmp.Or(l.Args.last("--provider"), l.Args.last("--model")), "/")
	if hasPrefix(provider, "google", "amazon-bedrock", "azure", "mistral") {
		l.bypassModels(provider)
	}
	path, err := l.writeRouter("unelide.js", piExtension)
	l.Args = append(arguments{"--extension", path}, l.Args...)
	return err
}
