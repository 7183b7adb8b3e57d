package doctor

import (
	"bytes"
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// program is a client that `unelide run` can start.
type program struct {
	title, command string

	variable, home string // its folder: the variable's, or else that one in the user's home
	file           string // its settings, in that folder
	baseURLs       func(settings []byte) []string

	anonymous bool // set up by hand, it may send no session id
}

// programs is keyed by agent.
var programs = map[string]program{
	"claude-code": {"Claude Code", "claude", "CLAUDE_CONFIG_DIR", ".claude", "settings.json", jsonAt("env.ANTHROPIC_BASE_URL"), false},
	"codex":       {"Codex", "codex", "CODEX_HOME", ".codex", "config.toml", codexURLs, false},
	"qwen-code":   {"Qwen Code", "qwen", "QWEN_HOME", ".qwen", "settings.json", jsonAt("modelProviders.@values.@flatten.#.baseUrl"), true},
	"opencode":    {"opencode", "opencode", "XDG_CONFIG_HOME", ".config", "opencode/opencode.json", jsonAt("provider.@values.#.options.baseURL"), true},
	"pi":          {"Pi", "pi", "PI_CODING_AGENT_DIR", ".pi/agent", "models.json", jsonAt("providers.@values.#.baseUrl"), true},
}

func (p program) name() string { return cmp.Or(p.title, "the client") }

func runCommand(agent string) string {
	return "`unelide run -- " + cmp.Or(programs[agent].command, "CLIENT") + "`"
}

// pointsAt gives the base URLs in the user's settings for the client, and the
// file. Settings that cannot be read name none: the client reports those.
func (p program) pointsAt() (urls []string, file string) {
	home, _ := os.UserHomeDir()
	folder := cmp.Or(os.Getenv(p.variable), filepath.Join(home, p.home))
	if rest, ok := strings.CutPrefix(folder, "~/"); ok {
		folder = filepath.Join(home, rest)
	}
	file = filepath.Join(folder, p.file)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, ""
	}
	return p.baseURLs(bytes.TrimPrefix(data, []byte("\ufeff"))), file
}

func jsonAt(path string) func([]byte) []string {
	return func(data []byte) (urls []string) {
		data, err := hujson.Standardize(append(data, '\n'))
		if err != nil {
			return nil
		}
		for _, value := range gjson.GetBytes(data, path).Array() {
			if value.Str != "" {
				urls = append(urls, value.Str)
			}
		}
		return urls
	}
}

func codexURLs(data []byte) []string {
	var config struct {
		Provider  string `toml:"model_provider"`
		OpenAI    string `toml:"openai_base_url"`
		Providers map[string]struct {
			URL string `toml:"base_url"`
		} `toml:"model_providers"`
	}
	if toml.Unmarshal(data, &config) != nil {
		return nil
	}
	return strings.Fields(cmp.Or(config.Providers[config.Provider].URL, config.OpenAI))
}

// reaches reports whether baseURL is that of a proxy on the loopback address listen.
func reaches(baseURL, listen string) bool {
	u, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	_, port, _ := net.SplitHostPort(listen)
	return u.Port() == port && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// origin keeps a URL's scheme and host. Any other part may hold a credential.
func origin(address string) string {
	u, err := url.Parse(address)
	// An unescaped slash in a password makes the user's name read as the host.
	if err != nil || u.Host == "" || u.User == nil && strings.Contains(address, "@") {
		return "(a URL that cannot be shown)"
	}
	return u.Scheme + "://" + u.Host
}
