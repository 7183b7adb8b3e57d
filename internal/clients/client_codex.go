package clients

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

var codex = Client{
	Name: "Codex", Agent: "codex", Home: Home{"CODEX_HOME", ".codex"},
	titles:     []TitleRecord{{where: "payload.type", is: "thread_name_updated", path: "payload.thread_name", bare: true}},
	History:    History{Folders: []string{"sessions", "archived_sessions"}, Patterns: []string{"rollout-*.jsonl", "rollout-*.jsonl.zst"}},
	userAgents: []string{"codex"}, identify: identifyCodex, answer: answerCodex,
	Command: "codex", launch: launchCodex, Settings: "config.toml", BaseURLs: codexURLs,
	upstream: codexUsualUpstream, WithBaseURL: codexWithBaseURL,
	Offline: strings.Fields(`apply completion features help login logout mcp sandbox update -V`),
	vocabulary: vocabulary{
		tools: map[tool]string{
			shellTool: `exec exec_command write_stdin wait shell_command local_shell container.exec unified_exec`,
			readTool:  `view_image`, grepTool: `grep_files`, todoTool: `update_plan`,
			agentTool: `spawn_agent wait_agent close_agent send_input`, askTool: `request_user_input`,
		},
		injectedTags: strings.Fields(`environment_context user_instructions turn_aborted subagent_notification hook_prompt
			skills_instructions plugins_instructions apps_instructions recommended_plugins collaboration_mode
			goal_context codex_internal_context in-app-browser-context`),
		injectedBlocks: []string{"<image name=[", "<image>\n</image>", "<image></image>", "<skill>\n<name>"},
		injections:     codexInjections,
		commandTags:    []string{"user_shell_command"},
		summaries:      []string{"Another language model started to solve this problem"},
		notices: []string{
			"# AGENTS.md instructions", "You are performing a CONTEXT CHECKPOINT COMPACTION",
			"Warning: apply_patch was requested via", "Warning: The maximum number of unified exec processes",
		},
		envelopes: []envelope{{open: openCodexHeader, tools: codexTools}, {open: openCodexJSON, tools: codexTools}},
		refusals: []string{
			"exec command rejected by user", "patch rejected", "user rejected MCP tool call", "user cancelled MCP tool call",
			"Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook",
		},
		interruptions: []string{"aborted by user"},
		cuts:          []string{"Warning: truncated output"},
	},
}

var codexTools = setOf(`shell shell_command exec_command write_stdin local_shell container.exec unified_exec apply_patch exec wait`)

// BeginsFork reports whether a result tells a sub-agent that the history so far is its parent's.
func BeginsFork(result *transcript.Event) bool {
	return result.Tool == "spawn_agent" && hasPrefix(result.Text, "You are the newly spawned agent.")
}

func identifyCodex(header func(string) string, _ bool) (Identity, bool) {
	id := Identity{Session: header("Thread-Id"), Parent: header("X-Codex-Parent-Thread-Id")}
	turn := gjson.Parse(header("X-Codex-Turn-Metadata"))
	id.Side, id.ForkOf = turn.Get("request_kind").Str == "prewarm", turn.Get("forked_from_thread_id").Str
	return id, id.Session != ""
}

const (
	chatgptURL = "https://chatgpt.com/backend-api/codex"

	codexToolsToken = "UNELIDE_MCP_TOKEN"
)

// codexConfig is the part of config.toml that chooses the upstream.
type codexConfig struct {
	Provider      string `toml:"model_provider"`
	OpenAIBaseURL string `toml:"openai_base_url"`
	LoginMethod   string `toml:"forced_login_method"`
	Providers     map[string]struct {
		BaseURL     string `toml:"base_url"`
		OpenAILogin bool   `toml:"requires_openai_auth"`
	} `toml:"model_providers"`
}

// launchCodex sets up Codex with -c overrides. The provider keeps its name, and so
// its login and its list of sessions to resume.
func launchCodex(l *Launch) error {
	key, upstream, err := codexUpstream(l)
	if err != nil {
		return err
	}
	base, err := l.Route(upstream, Versioned)
	if err != nil {
		return err
	}
	flags := arguments{"-c", fmt.Sprintf("%s=%q", key, base)}
	if l.Tools {
		flags = append(flags, "-c", codexServer(l))
	}
	// A -c after a subcommand hides those before it, so ours follow the user's.
	at := 0
	for _, o := range l.Args.find("-c", "--config") {
		at = o.end
	}
	l.Args = slices.Insert(l.Args, at, flags...)
	return nil
}

// codexUpstream gives the base URL that Codex would use, and the key that overrides it.
func codexUpstream(l *Launch) (key, upstream string, err error) {
	config, err := readCodexConfig(l)
	if err != nil {
		return "", "", err
	}
	key, upstream = "openai_base_url", cmp.Or(config.OpenAIBaseURL, l.Getenv("OPENAI_BASE_URL"), codexDefault(l, config))
	if name := cmp.Or(config.Provider, "openai"); name != "openai" || l.Args.has("--oss") {
		provider, defined := config.Providers[name]
		if !defined || l.Args.has("--oss") {
			return "", "", errors.New("only the openai provider and those in model_providers can be pointed at the proxy")
		}
		key, upstream = "model_providers."+name+".base_url", cmp.Or(provider.BaseURL, openaiURL)
		if provider.OpenAILogin {
			upstream = cmp.Or(provider.BaseURL, codexDefault(l, config))
		}
	}
	return key, upstream, nil
}

func codexUsualUpstream(l *Launch) (string, error) {
	_, upstream, err := codexUpstream(l)
	return upstream, err
}

// codexServer gives the override that attaches the tools. Other users can read the
// run's id on the command line, so these also want a token from the environment.
func codexServer(l *Launch) string {
	url, token := l.GuardedToolsURL()
	l.setenv(codexToolsToken, token)
	return fmt.Sprintf(`mcp_servers.%s={url=%q,bearer_token_env_var=%q,required=true,`+
		`default_tools_approval_mode="approve",omit_tools_from=["deferred","code_mode"]}`,
		toolServer, url, codexToolsToken)
}

// codexDefault gives the upstream that goes with the user's login.
func codexDefault(l *Launch, config codexConfig) string {
	// Only `codex exec` and `codex review` read this key.
	if config.LoginMethod == "api" || l.Getenv("CODEX_API_KEY") != "" && l.Args.has("exec", "e", "review") {
		return openaiURL
	}
	// With no file, the login is in the keyring or yet to come, and ChatGPT is
	// what Codex offers first.
	login, _ := l.readSettings(filepath.Join(l.home, "auth.json"))
	if mode := login.text("auth_mode"); mode == "apikey" || mode == "" && login.text("OPENAI_API_KEY") != "" {
		return openaiURL
	}
	return chatgptURL
}

// readCodexConfig reads the system's file, the user's, the profile's and the -c
// overrides. A project's file cannot choose the provider.
func readCodexConfig(l *Launch) (codexConfig, error) {
	var config codexConfig
	paths := []string{"/etc/codex/config.toml"}
	if !l.Args.has("--ignore-user-config") {
		paths = append(paths, filepath.Join(l.home, "config.toml"))
	}
	if profile := l.Args.last("-p", "--profile"); profile != "" {
		paths = append(paths, filepath.Join(l.home, profile+".config.toml"))
	}
	for _, path := range paths {
		data, err := l.ReadFile(path)
		if err != nil {
			return config, err
		}
		if err := toml.Unmarshal(data, &config); err != nil {
			if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := bad.Position()
				path = fmt.Sprintf("%s: line %d", path, line)
			}
			return config, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, o := range l.Args.find("-c", "--config") {
		key, value, _ := strings.Cut(o.value, "=")
		if toml.Unmarshal([]byte(o.value), &config) != nil {
			// A value that is not TOML is a string. Codex reports other mistakes.
			_ = toml.Unmarshal(append([]byte(key+"="), rawjson.Quote(strings.TrimSpace(value))...), &config)
		}
	}
	return config, nil
}

func codexURLs(data []byte) []string {
	var config codexConfig
	if toml.Unmarshal(textutil.Decode(data), &config) != nil {
		return nil
	}
	return strings.Fields(cmp.Or(config.Providers[config.Provider].BaseURL, config.OpenAIBaseURL))
}

// openCodexHeader reads the lines that Codex puts before "Output:".
func openCodexHeader(text string) (opened, bool) {
	if hasPrefix(text, "Command: ") { // the echoed command may span lines
		_, text, _ = strings.Cut(text, "\nChunk ID: ")
		_, text, _ = strings.Cut(text, "\n")
	}
	var o opened
	timed, script := false, false
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		line = strings.TrimSuffix(line, "\r")
		if code, ok := cutPrefix(line, "Process exited with code ", "Exit code: "); ok {
			o.outcome, _ = exited(code)
			continue
		}
		if id, ok := cutPrefix(line, "Process running with session ID ", "Script running with cell ID "); ok {
			o.outcome, o.running = unknown, id
			continue
		}
		switch {
		case line == "Output:":
			o.body = text
			if script {
				printed := scriptOutput(text)
				o.body, o.running, o.outcome = printed.body, printed.running, cmp.Or(o.outcome, printed.outcome)
			}
			return o, timed
		case line == "Script completed":
			script = true
		case line == "Script terminated":
			o.outcome, script = unknown, true
		case line == "Script failed":
			o.outcome, script = transcript.Outcome{Status: transcript.Failed}, true
		case hasPrefix(line, "Wall time"):
			timed = true
		case !hasPrefix(line, "Chunk ID: ", "Original token count: ", "Total output lines: "):
			return opened{}, false
		}
	}
	return opened{}, false
}

func openCodexJSON(text string) (opened, bool) {
	if !hasPrefix(text, `{"output":`, `{"metadata":`) {
		return opened{}, false
	}
	doc := object(text)
	outcome, ok := exited(doc.Get("metadata.exit_code").Raw)
	output := doc.Get("output")
	return opened{body: output.Str, outcome: outcome}, ok && output.Type == gjson.String
}

// codexPlainOutcome knows the results that Codex's tools give without an envelope.
func codexPlainOutcome(text, tool string) transcript.Outcome {
	switch {
	case tool == "update_plan" && text == "Plan updated":
		return transcript.Outcome{Status: transcript.OK}
	case !codexTools[tool]:
	case hasPrefix(text, "apply_patch verification failed", "failed to parse function arguments",
		"exec_command failed", "write_stdin failed", "execution error: ", "failed in sandbox"):
		return transcript.Outcome{Status: transcript.Failed}
	case tool == "apply_patch" && hasPrefix(text, "Success. Updated the following files"):
		return transcript.Outcome{Status: transcript.OK}
	}
	return transcript.Outcome{}
}

// answerCodex stops Codex adding the reasoning that we folded to the usage, which would make it compact.
func answerCodex(header func(string) string, set func(name, value string)) {
	if header("Thread-Id") != "" {
		set("X-Reasoning-Included", "true")
	}
}

var codexInjections = append([]injection{
	{opening: "<permissions instructions>", hold: Mode, label: "permissions"},
	{opening: "Approved command prefix saved:", hold: Context, label: "approved commands", adds: true},
	{opening: "<collaboration_mode>", hold: Mode, label: "collaboration mode"},
	{opening: "<multi_agent_mode>", hold: Mode, label: "multi-agent mode"},
	{opening: "# AGENTS.md instructions", hold: Instructions, label: "AGENTS.md"},
	{opening: "<user_instructions>", hold: Instructions, label: "AGENTS.md"},
	{opening: "<model_switch>", hold: Instructions, label: "model's instructions"},
	{opening: "<personality_spec>", hold: Instructions, label: "personality"},
	{opening: "<multi_agent_role>", hold: Instructions, label: "agent's role"},
	{opening: "<goal_context>", hold: Instructions, label: "goal"},
	{opening: "<skill>", hold: Skill, label: skillLabel, name: func(text string) string { return skillName(element(text, "name")) }},
	{opening: "<environment_context>", hold: Context, label: "environment", name: environmentFields},
	{opening: "<skills_instructions>", hold: Context, label: "list of skills"},
	{opening: "<plugins_instructions>", hold: Context, label: "list of plugins"},
	{opening: "<apps_instructions>", hold: Context, label: "list of apps"},
	{opening: "<tools>\nDeferred tool", hold: Context, label: "deferred tools"},
	{opening: "<image", hold: Attachment, label: "picture's name", adds: true},
}, passing(
	"<turn_aborted>", "<subagent_notification>", "<recommended_plugins>", "<hook_prompt", "<codex_internal_context", "<in-app-browser-context",
	"<current_time_reminder>", "<image_resize_notice>", "You are performing a CONTEXT CHECKPOINT COMPACTION",
	"Warning: apply_patch was requested via", "Warning: The maximum number of unified exec processes",
)...)

// environmentFields lists the fields of an environment. An update holds only
// those that changed, so it replaces only an update of the same ones.
func environmentFields(text string) string {
	var fields []string
	for line := range strings.Lines(text) {
		fields = append(fields, openingTag(strings.TrimPrefix(line, "  ")))
	}
	return strings.Join(distinct(fields[1:]), " ")
}
