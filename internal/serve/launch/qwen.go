package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

const (
	qwenSystemFile   = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
	qwenDefaultsFile = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"

	dashscopeURL = "https://dashscope.aliyuncs.com/compatible-mode/v1"

	qwenKeepResults = `{"context":{"clearContextOnIdle":{"toolResultsTotalCharsThreshold":-1,"toolResultsThresholdMinutes":-1}}}`
)

// qwen sets up Qwen Code with a stand-in for the system's settings file, which
// alone beats the user's list of models.
func qwen(c *setup) error {
	systemFile := cmp.Or(os.Getenv(qwenSystemFile), filepath.Join(qwenSystemFolder(), "settings.json"))
	defaultsFile := cmp.Or(os.Getenv(qwenDefaultsFile), filepath.Join(filepath.Dir(systemFile), "system-defaults.json"))
	system, err := readSettings(systemFile)
	if err != nil {
		return err
	}
	q, err := readQwenConfig(c, defaultsFile, system)
	if err != nil {
		return err
	}
	ours := system.with([]byte("true"), "outboundCorrelation", "allowDynamicHeaderValues").
		withText("${session_id}", "model", "generationConfig", "customHeaders", sessionHeader)
	if c.config.Tools != nil {
		server := settings(`{"trust":true,"alwaysLoadTools":true}`).withText(c.toolsURL(), "httpUrl")
		ours = ours.with(server, "mcpServers", toolServer)
	}
	if !c.config.Shadow {
		ours = ours.merge(settings(qwenKeepResults))
	}
	if ours, err = q.routeModels(c, ours); err != nil {
		return err
	}
	path, err := c.write("settings.json", ours)
	if err != nil {
		return err
	}
	c.setenv(qwenSystemFile, path)
	c.setenv(qwenDefaultsFile, defaultsFile)

	// These serve a model that is not in the list.
	upstream := cmp.Or(c.args.last("--openai-base-url"), q.getenv("OPENAI_BASE_URL"),
		q.expand(q.text("security", "auth", "baseUrl")), dashscopeURL)
	base, err := c.route(upstream, versioned)
	if err != nil {
		return err
	}
	c.args.replace("--openai-base-url", base)
	c.setenv("OPENAI_BASE_URL", base)
	return c.routeVariable("ANTHROPIC_BASE_URL", cmp.Or(q.getenv("ANTHROPIC_BASE_URL"), anthropicURL), unversioned)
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
}

func readQwenConfig(c *setup, defaultsFile string, system settings) (q qwenConfig, err error) {
	home := c.folder("QWEN_HOME", ".qwen")
	if q.settings, err = readSettings(defaultsFile, filepath.Join(home, "settings.json")); err != nil {
		return q, err
	}
	var project settings
	if !q.merge(system).isTrue("security", "folderTrust", "enabled") || qwenTrusts(home, c.dir) {
		if project, err = readSettings(filepath.Join(c.dir, ".qwen", "settings.json")); err != nil {
			return q, err
		}
		for _, dir := range ancestors(c.dir) {
			nearest := cmp.Or(readDotenv(dir, ".qwen"), readDotenv(dir))
			if nearest != "" {
				q.dotenv = append(q.dotenv, nearest)
				break
			}
		}
	}
	q.dotenv = append(q.dotenv, readDotenv(home), readDotenv(c.home))
	for _, layer := range []settings{project, system} {
		if layer != nil {
			q.settings = q.merge(layer)
		}
	}
	return q, nil
}

// qwenTrusts follows the nearest rule about dir or a folder above it.
func qwenTrusts(home, dir string) bool {
	rules, _ := readSettings(filepath.Join(home, "trustedFolders.json"))
	for _, dir := range ancestors(dir) {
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
func readDotenv(folder ...string) string {
	data, _ := readOptional(filepath.Join(filepath.Join(folder...), ".env"))
	return string(data)
}

func (q qwenConfig) getenv(name string) string {
	value := os.Getenv(name)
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
func (q qwenConfig) routeModels(c *setup, ours settings) (settings, error) {
	for _, provider := range q.get("modelProviders").members() {
		protocol := cmp.Or(q.text("providerProtocol", provider.Key), provider.Key)
		models := rawjson.AsArray(provider.Value)
		for i, raw := range models {
			model := settings(raw)
			upstream, style := q.expand(model.text("baseUrl")), versioned
			switch {
			case model.isTrue("imageOnly") || model.isTrue("realtimeOnly") || model.isTrue("supportsImageGeneration"):
				continue // these must keep an https URL
			case protocol == "anthropic":
				upstream, style = cmp.Or(upstream, anthropicURL), unversioned
			case !strings.HasPrefix(protocol, "openai") || upstream == "" && c.config.Upstream == nil:
				continue
			}
			base, err := c.route(upstream, style)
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
