package launch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/unelide/unelide/internal/text/rawjson"
)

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

// codex sets up Codex with -c overrides. The provider keeps its name, and so
// its login and its list of sessions to resume.
func codex(c *setup) error {
	config, err := readCodexConfig(c)
	if err != nil {
		return err
	}
	key, upstream := "openai_base_url", cmp.Or(config.OpenAIBaseURL, os.Getenv("OPENAI_BASE_URL"), codexDefault(c, config))
	if name := cmp.Or(config.Provider, "openai"); name != "openai" || c.args.has("--oss") {
		provider, defined := config.Providers[name]
		if !defined || c.args.has("--oss") {
			return errors.New("only the openai provider and those in model_providers can be pointed at the proxy")
		}
		key, upstream = "model_providers."+name+".base_url", cmp.Or(provider.BaseURL, openaiURL)
		if provider.OpenAILogin {
			upstream = cmp.Or(provider.BaseURL, codexDefault(c, config))
		}
	}
	base, err := c.route(upstream, versioned)
	if err != nil {
		return err
	}
	flags := arguments{"-c", fmt.Sprintf("%s=%q", key, base)}
	if c.config.Tools != nil {
		flags = append(flags, "-c", codexTools(c))
	}
	// A -c after a subcommand hides those before it, so ours follow the user's.
	at := 0
	for _, o := range c.args.find("-c", "--config") {
		at = o.end
	}
	c.args = slices.Insert(c.args, at, flags...)
	return nil
}

// codexTools gives the override that attaches the tools. Other users can read the
// run's id on the command line, so these also want a token from the environment.
func codexTools(c *setup) string {
	token := rand.Text()
	c.setenv(codexToolsToken, token)
	return fmt.Sprintf(`mcp_servers.%s={url=%q,bearer_token_env_var=%q,required=true,`+
		`default_tools_approval_mode="approve",omit_tools_from=["deferred","code_mode"]}`,
		toolServer, c.mount("mcp", requireToken(token, c.config.Tools)), codexToolsToken)
}

func requireToken(token string, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !sameSecret(r.Header.Get("Authorization"), "Bearer "+token) {
			http.NotFound(w, r)
			return
		}
		h.ServeHTTP(w, r)
	})
}

// codexDefault gives the upstream that goes with the user's login.
func codexDefault(c *setup, config codexConfig) string {
	// Only `codex exec` and `codex review` read this key.
	if config.LoginMethod == "api" || os.Getenv("CODEX_API_KEY") != "" && c.args.has("exec", "e", "review") {
		return openaiURL
	}
	// With no file, the login is in the keyring or yet to come, and ChatGPT is
	// what Codex offers first.
	login, _ := readSettings(filepath.Join(c.folder("CODEX_HOME", ".codex"), "auth.json"))
	if mode := login.text("auth_mode"); mode == "apikey" || mode == "" && login.text("OPENAI_API_KEY") != "" {
		return openaiURL
	}
	return chatgptURL
}

// readCodexConfig reads the system's file, the user's, the profile's and the -c
// overrides. A project's file cannot choose the provider.
func readCodexConfig(c *setup) (codexConfig, error) {
	var config codexConfig
	home := c.folder("CODEX_HOME", ".codex")
	paths := []string{"/etc/codex/config.toml"}
	if !c.args.has("--ignore-user-config") {
		paths = append(paths, filepath.Join(home, "config.toml"))
	}
	if profile := c.args.last("-p", "--profile"); profile != "" {
		paths = append(paths, filepath.Join(home, profile+".config.toml"))
	}
	for _, path := range paths {
		data, err := readOptional(path)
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
	for _, o := range c.args.find("-c", "--config") {
		key, value, _ := strings.Cut(o.value, "=")
		if toml.Unmarshal([]byte(o.value), &config) != nil {
			// A value that is not TOML is a string. Codex reports other mistakes.
			_ = toml.Unmarshal(append([]byte(key+"="), rawjson.Quote(strings.TrimSpace(value))...), &config)
		}
	}
	return config, nil
}
