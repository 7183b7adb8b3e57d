package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
)

var opencodeData = Home{"XDG_DATA_HOME", ".local/share"}

var opencode = Client{
	Name: "opencode", Agent: "opencode", Home: Home{"XDG_CONFIG_HOME", ".config"},
	titles: []TitleRecord{
		{where: "time.created", path: "title", placeholder: "New session - "},
		{where: "info.time.created", path: "info.title", placeholder: "New session - "},
	},
	History: History{
		Home: opencodeData, Folders: []string{"opencode"}, Patterns: []string{"opencode/opencode*.db", "storage/session/*/*.json"},
		Ignored: []string{"bin", "log", "message", "part", "snapshot", "tool-output", "worktree"},
	},
	userAgents: []string{"opencode"}, Anonymous: true,
	Offline: strings.Fields(`-v auth completion db export import mcp models plugin providers session stats uninstall upgrade`),
	Command: "opencode", launch: launchOpencode, Settings: "opencode/opencode.json", BaseURLs: urlsAt("provider.@values.#.options.baseURL"),
	KeepResults: "set `compaction.prune` to false",
	vocabulary: vocabulary{
		tools:         map[tool]string{askTool: `question`},
		notices:       []string{"The following tool was executed by the user"},
		refusals:      []string{"The user has specified a rule which prevents you"},
		interruptions: []string{"Tool execution aborted"},
		cuts:          []string{"...output truncated..."},
	},
}

const opencodeContent = "OPENCODE_CONFIG_CONTENT"

// launchOpencode sets up opencode through the variable that beats its files.
func launchOpencode(l *Launch) error {
	ours, err := parseSettings(opencodeContent, []byte(l.Getenv(opencodeContent)))
	if err != nil {
		return err
	}
	config, err := l.readSettings(opencodeFiles(l)...)
	if err != nil {
		return err
	}
	config = config.merge(ours)
	for name, upstream := range opencodeUpstreams(l, config) {
		// A URL that only opencode can complete stays as it is, and so does the
		// provider, which may well be one that this run never uses.
		if strings.Contains(upstream, "{") {
			continue
		}
		if base, err := l.Route(upstream, Versioned); err == nil {
			ours = ours.withText(base, "provider", name, "options", "baseURL")
		}
	}
	if l.Tools {
		// A lone action is short for a rule about every tool.
		if action := config.get("permission"); rawjson.IsString(action) {
			ours = ours.with(action, "permission", "*")
		}
		server := settings(`{"type":"remote","enabled":true,"oauth":false}`).withText(l.ToolsURL(), "url")
		ours = ours.with(server, "mcp", toolServer).withText("allow", "permission", toolServer+"_*")
	}
	if !l.Shadow {
		ours = ours.with([]byte("false"), "compaction", "prune")
	}
	l.setenv(opencodeContent, string(ours))
	return nil
}

// opencodeFiles lists the places of opencode's settings, the weakest first.
func opencodeFiles(l *Launch) []string {
	in := func(dir string) []string {
		return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
	}
	global := filepath.Join(l.home, "opencode")
	files := append([]string{filepath.Join(global, "config.json")}, in(global)...)
	files = append(files, l.Getenv("OPENCODE_CONFIG"))

	var project []string
	if off := l.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG"); off != "1" && off != "true" {
		project = ancestors(l.Dir)
	}
	isRepository := func(dir string) bool { return l.Stat(filepath.Join(dir, ".git")) == nil }
	if top := slices.IndexFunc(project, isRepository); top >= 0 {
		project = project[:top+1]
	}
	for _, dir := range slices.Backward(project) {
		files = append(files, in(dir)...)
	}
	for _, dir := range append(project, l.UserHome) {
		files = append(files, in(filepath.Join(dir, ".opencode"))...)
	}
	if dir := l.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		files = append(files, in(dir)...)
	}
	return files
}

var opencodeVariable = textutil.Pattern(`\{env:[^}]+\}`)

// opencodeUpstreams gives the base URL of each provider that the user has set
// up. Naming any other would make opencode offer its models.
func opencodeUpstreams(l *Launch, config settings) map[string]string {
	logins, _ := l.readSettings(filepath.Join(l.path(opencodeData), "opencode", "auth.json"))
	for _, login := range logins.members() {
		if logins.text(login.Key, "type") == "oauth" {
			l.bypass("its OAuth login to " + login.Key + " brings its own URL")
		}
	}
	upstreams := map[string]string{}
	for _, known := range opencodeCatalogue(l).members() {
		name, provider := known.Key, settings(known.Value)
		hasKey := slices.ContainsFunc(rawjson.AsArray(provider.get("env")), func(variable []byte) bool {
			return l.Getenv(rawjson.Unquote(variable)) != ""
		})
		// An OAuth login brings its own URL. opencode's own provider needs no key.
		inUse := hasKey || logins.get(name) != nil || config.get("provider", name) != nil || name == "opencode"
		if inUse && logins.text(name, "type") != "oauth" && hasOneURL(provider) {
			upstreams[name] = provider.text("api")
		}
	}
	for _, m := range config.get("provider").members() {
		provider := settings(m.Value)
		upstreams[m.Key] = opencodeVariable().ReplaceAllStringFunc(
			cmp.Or(provider.text("options", "baseURL"), provider.text("api"), upstreams[m.Key]),
			func(s string) string { return l.Getenv(s[len("{env:") : len(s)-1]) })
	}
	for name, upstream := range upstreams {
		if upstream == "" && (!l.FixedUpstream || config.get("provider", name, "npm") == nil) {
			delete(upstreams, name)
		}
	}
	return upstreams
}

// opencodeCatalogue is opencode's cached list of providers, with the URLs that
// it leaves to their SDKs.
func opencodeCatalogue(l *Launch) settings {
	// Without the cache, the providers below still work.
	cached, _ := l.ReadFile(filepath.Join(l.path(Home{"XDG_CACHE_HOME", ".cache"}), "opencode", "models.json"))
	catalogue := settings(cached)
	if rawjson.Validate(cached) != nil {
		catalogue = nil
	}
	for _, p := range []struct{ name, key, url string }{
		{"anthropic", "ANTHROPIC_API_KEY", cmp.Or(l.Getenv("ANTHROPIC_BASE_URL"), anthropicURL+"/v1")},
		{"openai", "OPENAI_API_KEY", cmp.Or(l.Getenv("OPENAI_BASE_URL"), openaiURL)},
	} {
		catalogue = catalogue.with(settings{}.withText(p.url, "api").with(rawjson.Array(rawjson.Quote(p.key)), "env"), p.name)
	}
	return catalogue
}

// hasOneURL reports whether all of a provider's models share its base URL.
func hasOneURL(provider settings) bool {
	api := provider.text("api")
	return !slices.ContainsFunc(provider.get("models").members(), func(m rawjson.Member) bool {
		return cmp.Or(settings(m.Value).text("provider", "api"), api) != api
	})
}
