package clients

import (
	"cmp"
	"fmt"
	"os" //nolint:depguard // Only for Expand, which does no I/O.
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// Qwen Code began as a fork of Gemini CLI, and also writes that client's vocabulary.
var qwen = Client{
	Name: "Qwen Code", Agent: "qwen-code", Home: Home{"QWEN_HOME", ".qwen"},
	titles:     []TitleRecord{{where: "subtype", is: "custom_title", path: "systemPayload.customTitle"}},
	History:    History{Folders: []string{"projects"}, Patterns: []string{"chats/*.jsonl"}},
	userAgents: []string{"qwen"}, SessionVariable: "QWEN_CODE_SESSION_ID", Anonymous: true,
	Offline: strings.Fields(`-v auth extensions hooks mcp update`),
	Command: "qwen", launch: launchQwen, Settings: "settings.json", BaseURLs: urlsAt("modelProviders.@values.@flatten.#.baseUrl"),
	KeepResults: "set both thresholds under `context.clearContextOnIdle` to -1",
	vocabulary: vocabulary{
		tools:        map[tool]string{planTool: `exit_plan_mode`, askTool: `ask_user_question`},
		backgrounded: []string{"Background agent launched"},
		notices:      []string{"This is the Qwen Code. We are setting up the context"},
	},
}

const (
	qwenSystemFile   = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
	qwenDefaultsFile = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"

	dashscopeURL = "https://dashscope.aliyuncs.com/compatible-mode/v1"

	qwenKeepResults = `{"context":{"clearContextOnIdle":{"toolResultsTotalCharsThreshold":-1,"toolResultsThresholdMinutes":-1}}}`
)

// launchQwen sets up Qwen Code with a stand-in for the system's settings file, which
// alone beats the user's list of models.
func launchQwen(l *Launch) error {
	systemFile := cmp.Or(l.Getenv(qwenSystemFile), filepath.Join(qwenSystemFolder(), "settings.json"))
	defaultsFile := cmp.Or(l.Getenv(qwenDefaultsFile), filepath.Join(filepath.Dir(systemFile), "system-defaults.json"))
	system, err := l.readSettings(systemFile)
	if err != nil {
		return err
	}
	q, err := readQwenConfig(l, defaultsFile, system)
	if err != nil {
		return err
	}
	if l.Args.has("--sandbox", "-s") {
		l.bypass("its sandbox cannot reach the proxy")
	}
	if auth := l.Args.last("--auth-type"); auth == "gemini" || auth == "vertex-ai" {
		l.bypass("its Gemini models are not pointed at the proxy")
	}
	ours := system.with([]byte("true"), "outboundCorrelation", "allowDynamicHeaderValues").
		withText("${session_id}", "model", "generationConfig", "customHeaders", sessionHeader)
	if l.Tools {
		server := settings(`{"trust":true,"alwaysLoadTools":true}`).withText(l.ToolsURL(), "httpUrl")
		ours = ours.with(server, "mcpServers", toolServer)
	}
	if !l.Shadow {
		ours = ours.merge(settings(qwenKeepResults))
	}
	ours, err = q.routeModels(l, ours)
	if err != nil {
		return err
	}
	path, err := l.WriteFile("settings.json", ours)
	if err != nil {
		return err
	}
	l.setenv(qwenSystemFile, path)
	l.setenv(qwenDefaultsFile, defaultsFile)

	// These serve a model that is not in the list.
	upstream := cmp.Or(l.Args.last("--openai-base-url"), q.getenv("OPENAI_BASE_URL"),
		q.expand(q.text("security", "auth", "baseUrl")), dashscopeURL)
	base, err := l.Route(upstream, Versioned)
	if err != nil {
		return err
	}
	l.Args.replace("--openai-base-url", base)
	l.setenv("OPENAI_BASE_URL", base)
	return l.routeVariable("ANTHROPIC_BASE_URL", cmp.Or(q.getenv("ANTHROPIC_BASE_URL"), anthropicURL), Unversioned)
}

func qwenSystemFolder() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/QwenCode"
	case "windows":
		return `C:\ProgramData\qwen-code`
	}
	return "/etc/qwen-code"
}

// qwenConfig is the merged settings, and the .env files in the order of their
// strength.
type qwenConfig struct {
	settings
	dotenv []string
	host   Host
}

func readQwenConfig(l *Launch, defaultsFile string, system settings) (q qwenConfig, err error) {
	q.host = l.Host
	q.settings, err = l.readSettings(defaultsFile, filepath.Join(l.home, "settings.json"))
	if err != nil {
		return q, err
	}
	var project settings
	if !q.merge(system).isTrue("security", "folderTrust", "enabled") || l.trustsFolder(l.home) {
		project, err = l.readSettings(filepath.Join(l.Dir, ".qwen", "settings.json"))
		if err != nil {
			return q, err
		}
		for _, dir := range ancestors(l.Dir) {
			nearest := cmp.Or(l.readDotenv(dir, ".qwen"), l.readDotenv(dir))
			if nearest != "" {
				q.dotenv = append(q.dotenv, nearest)
				break
			}
		}
	}
	q.dotenv = append(q.dotenv, l.readDotenv(l.home), l.readDotenv(l.UserHome))
	for _, layer := range []settings{project, system} {
		if layer != nil {
			q.settings = q.merge(layer)
		}
	}
	return q, nil
}

// trustsFolder follows the nearest rule about the working folder or one above it,
// among those that Qwen Code or Gemini CLI keeps in home.
func (l *Launch) trustsFolder(home string) bool {
	rules, _ := l.readSettings(filepath.Join(home, "trustedFolders.json"))
	for _, dir := range ancestors(l.Dir) {
		if rule := rules.text(dir); rule != "" {
			return rule != "DO_NOT_TRUST"
		}
		if slices.ContainsFunc(rules.members(), func(m rawjson.Member) bool {
			return filepath.Dir(m.Key) == dir && rawjson.Unquote(m.Value) == "TRUST_PARENT"
		}) {
			return true
		}
	}
	return false
}

// readDotenv gives a folder's .env file. Qwen Code skips one that it can't read.
func (l *Launch) readDotenv(folder ...string) string {
	data, _ := l.ReadFile(filepath.Join(filepath.Join(folder...), ".env"))
	return string(data)
}

func (q qwenConfig) getenv(name string) string {
	value := q.host.Getenv(name)
	for _, file := range q.dotenv {
		value = cmp.Or(value, dotenvValue(file, name))
	}
	return cmp.Or(value, q.text("env", name))
}

func (q qwenConfig) expand(s string) string { return os.Expand(s, q.getenv) }

func dotenvValue(file, name string) (value string) {
	for line := range strings.Lines(file) {
		key, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if strings.TrimSpace(key) == name {
			rest, _, _ = strings.Cut(rest, "#")
			value = strings.Trim(rest, " \t\"'`")
		}
	}
	return value
}

// routeModels adds to ours the user's models, each pointed at the proxy.
func (q qwenConfig) routeModels(l *Launch, ours settings) (settings, error) {
	for _, provider := range q.get("modelProviders").members() {
		protocol := cmp.Or(q.text("providerProtocol", provider.Key), provider.Key)
		models := rawjson.AsArray(provider.Value)
		for i, raw := range models {
			model := settings(raw)
			upstream, style := q.expand(model.text("baseUrl")), Versioned
			switch {
			case model.isTrue("imageOnly") || model.isTrue("realtimeOnly") || model.isTrue("supportsImageGeneration"):
				continue // these must keep an https URL
			case protocol == "anthropic":
				upstream, style = cmp.Or(upstream, anthropicURL), Unversioned
			case !strings.HasPrefix(protocol, "openai") || upstream == "" && !l.FixedUpstream:
				continue
			}
			base, err := l.Route(upstream, style)
			if err != nil {
				return nil, fmt.Errorf("model %s: %w", model.text("id"), err)
			}
			// The chosen model is remembered by its id and base URL.
			if chosen := q.text("model", "baseUrl"); chosen != "" && q.expand(chosen) == upstream {
				ours = ours.withText(base, "model", "baseUrl")
			}
			models[i] = model.withText(base, "baseUrl").withText("${session_id}", "generationConfig", "customHeaders", sessionHeader)
		}
		ours = ours.with(rawjson.Array(models...), "modelProviders", provider.Key)
	}
	return ours, nil
}
