package clients

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

var openHands = Client{
	Name: "OpenHands", Agent: "openhands", Home: Home{"OPENHANDS_PERSISTENCE_DIR", ".openhands"},
	History: History{
		Folders:  []string{"conversations", "sessions"},
		Patterns: []string{"events/event-00000-*.json", "events/0.json", "base_state.json"},
	},
	Anonymous: true,
	Command:   "openhands", launch: launchOpenHands, Offline: strings.Fields(`login logout mcp view cloud serve`),
	vocabulary: vocabulary{
		tools:        map[tool]string{shellTool: `execute_bash terminal`, editTool: `file_editor`, todoTool: `task_tracker`, agentTool: `delegate`},
		injectedTags: strings.Fields(`REPOSITORY_INFO RUNTIME_INFORMATION REPOSITORY_INSTRUCTIONS EXTRA_INFO`),
		summaries:    []string{"USER_CONTEXT: "},
		injections:   []injection{{opening: "<EXTRA_INFO>", hold: Instructions, label: "triggered skill", adds: true}},
		envelopes:    []envelope{{open: openHandsError, tools: setOf(`file_editor task_tracker invoke_skill`)}},
		trailers:     []envelope{{open: openHandsTerminal, tools: setOf(`execute_bash terminal bash`)}},
		refusals:     []string{"Action rejected: "},
		cuts:         []string{"[... Observation truncated due to length ...]"},
	},
}

const (
	openHandsOverride = "--override-with-envs"
	openHandsURL      = "https://llm-proxy.app.all-hands.dev"
)

// launchOpenHands sets LiteLLM's variables, which serve a model that has no base URL
// of its own. One that has can be replaced only by a flag that reads three variables.
func launchOpenHands(l *Launch) error {
	saved, err := l.readSettings(filepath.Join(l.home, "agent_settings.json"))
	if err != nil {
		return err
	}
	model, upstream := saved.text("llm", "model"), saved.text("llm", "base_url")
	overrides := l.Args.has(openHandsOverride)
	if overrides {
		model, upstream = cmp.Or(l.Getenv("LLM_MODEL"), model), cmp.Or(l.Getenv("LLM_BASE_URL"), upstream)
	}
	if hasPrefix(model, "openhands/") {
		upstream = cmp.Or(upstream, openHandsURL)
	}
	// OpenHands drops OpenAI's URL if it lacks its version.
	if upstream == "" || hasPrefix(model, "openai/") && strings.TrimSuffix(upstream, "/")+"/v1" == openaiURL {
		variables, err := l.routeLiteLLM(model, l.Getenv)
		l.Env = append(l.Env, variables...)
		return err
	}
	if l.Args.opensWith("acp", "web") {
		l.bypass("`openhands " + l.Args[0] + "` takes its base URL only from its settings")
		return nil
	}
	if hasPrefix(model, "bedrock/", "vertex_ai/", "azure/", "ollama") {
		prefix, _, _ := strings.Cut(model, "/")
		l.bypassModels(prefix)
		return nil
	}
	if !overrides {
		l.Args = append(arguments{openHandsOverride}, l.Args...)
		// The flag must not bring in variables that would have been ignored.
		l.setenv("LLM_MODEL", "")
		l.setenv("LLM_API_KEY", "")
	}
	return l.routeVariable("LLM_BASE_URL", upstream, BaseStyle(!hasPrefix(model, "anthropic/", "claude")))
}

func openHandsError(text string) (opened, bool) {
	body, ok := strings.CutPrefix(text, "[An error occurred during execution.]\n")
	return opened{body: strings.TrimLeft(body, "\n"), outcome: transcript.Outcome{Status: transcript.Failed}}, ok
}

// openHandsTerminal reads the closing line of a command, and takes off the lines of state before it.
func openHandsTerminal(text string) (opened, bool) {
	const completed = "[The command completed with exit code "
	o, ok := trailer("[Command finished with exit code ", completed)(text)
	for _, opening := range []string{"[Python interpreter: ", "[Current working directory: ", completed} {
		if before, line := cutLastLine(o.body); hasPrefix(line, opening) {
			o.body = before
		}
	}
	return o, ok
}
