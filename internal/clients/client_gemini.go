package clients

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var gemini = Client{
	Name: "Gemini CLI", Agent: "gemini-cli", Home: Home{Variable: "GEMINI_CLI_HOME"},
	History: History{
		Folders: []string{".gemini/tmp"}, Subagent: "chats/*/*",
		Patterns: []string{"chats/*.json", "chats/*.jsonl", "chats/*/*.json", "chats/*/*.jsonl"},
	},
	userAgents: []string{"geminicli"}, identify: identifyGemini, Anonymous: true,
	Command: "gemini", launch: launchGemini, Offline: []string{"mcp", "extensions", "skills", "hooks"},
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

// identifyGemini sets aside the requests without tools, in which Gemini CLI has the
// history checked for loops or picks a model. None of its requests names a session.
func identifyGemini(header func(name string) string, hasTools bool) (Identity, bool) {
	return Identity{Side: true}, !hasTools && strings.HasPrefix(header("User-Agent"), "GeminiCLI")
}

// launchGemini sets the base URL of each kind of login. The proxy adds and answers
// the tools, so there is no MCP server to attach.
func launchGemini(l *Launch) error {
	home := filepath.Join(l.home, ".gemini")
	systemFile := cmp.Or(l.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(geminiSystemFolder(), "settings.json"))
	defaultsFile := cmp.Or(l.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(systemFile), "system-defaults.json"))
	all, err := l.readSettings(defaultsFile, filepath.Join(home, "settings.json"), systemFile)
	if err != nil {
		return err
	}
	if l.Args.has("--sandbox", "-s") {
		l.bypass("its sandbox cannot reach the proxy")
	}
	getenv := geminiEnvironment(l, home, all)
	vertex := cmp.Or(getenv("GOOGLE_VERTEX_BASE_URL"), vertexHost(getenv("GOOGLE_CLOUD_LOCATION"), getenv("GOOGLE_API_KEY") != ""))
	if err := l.routeVariable("GOOGLE_VERTEX_BASE_URL", vertex, Unversioned); err != nil {
		return err
	}
	if err := l.routeVariable("CODE_ASSIST_ENDPOINT", cmp.Or(getenv("CODE_ASSIST_ENDPOINT"), "https://cloudcode-pa.googleapis.com"), Unversioned); err != nil {
		return err
	}

	// Where no login is chosen, the client would take the last variable for a
	// gateway, which it then refuses to use.
	if all.text("security", "auth", "selectedType") == "" {
		if getenv("GEMINI_API_KEY") != "" && getenv("GOOGLE_GENAI_USE_GCA") != "true" && getenv("GOOGLE_GENAI_USE_VERTEXAI") != "true" {
			l.bypass("an API key must first be chosen as its login, with /auth")
		}
		return nil
	}
	return l.routeVariable("GOOGLE_GEMINI_BASE_URL", cmp.Or(getenv("GOOGLE_GEMINI_BASE_URL"), "https://generativelanguage.googleapis.com"), Unversioned)
}

func geminiSystemFolder() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli"
	case "windows":
		return `C:\ProgramData\gemini-cli`
	}
	return "/etc/gemini-cli"
}

// geminiEnvironment reads variables as Gemini CLI does: from the environment, and
// then the nearest .env file. In a folder that is not trusted, that gives no URL.
func geminiEnvironment(l *Launch, home string, all settings) func(name string) string {
	trusted := l.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
		string(all.get("security", "folderTrust", "enabled")) == "false" || l.trustsFolder(home)
	ignoresLocal := all.isTrue("advanced", "ignoreLocalEnv") || l.Args.has("--ignore-env")
	var file string
	for _, dir := range append(ancestors(l.Dir), l.home) {
		if trusted && file == "" {
			file = l.readDotenv(dir, ".gemini")
		}
		if file == "" && (!ignoresLocal || dir == l.home) {
			file = l.readDotenv(dir)
		}
	}
	return func(name string) string {
		if !trusted && !slices.Contains([]string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_LOCATION"}, name) {
			return l.Getenv(name)
		}
		return cmp.Or(l.Getenv(name), dotenvValue(file, name))
	}
}

// vertexHost gives the base URL that Gemini CLI has for a location of Vertex AI.
func vertexHost(location string, hasKey bool) string {
	switch {
	case location == "us" || location == "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	case hasKey || location == "" || location == "global" || strings.Trim(location, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return "https://aiplatform.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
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
