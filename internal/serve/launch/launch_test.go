package launch

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// echo answers each request with the URL that it would have gone to.
type echo struct{}

func (echo) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(r.URL.String()))}, nil
}

// user is a set-up. Files are under the home folder, and work is done in work/.
type user struct {
	argv     []string
	env      map[string]string
	files    map[string]string
	upstream string
	shadow   bool
}

func (u user) command(t *testing.T) (*Server, *exec.Cmd, error) {
	t.Helper()
	home := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "$HOME", home)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("work/"+u.argv[0], "")
	for name, text := range u.files {
		write(name, text)
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "work"))
	t.Chdir(filepath.Join(home, "work"))
	for name, value := range u.env {
		t.Setenv(name, value)
	}
	config := Config{Transport: echo{}, Shadow: u.shadow, Log: slog.New(slog.DiscardHandler)}
	if !u.shadow {
		config.Tools = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tools") })
	}
	if u.upstream != "" {
		config.Upstream, _ = url.Parse(u.upstream)
	}
	s, err := Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	cmd, err := s.Command(u.argv)
	return s, cmd, err
}

// given is all that a client gets: arguments, environment and the run's files.
// The run's URL reads RUN, and its folder DIR.
func given(t *testing.T, s *Server, cmd *exec.Cmd) string {
	text := strings.Join(cmd.Args[1:], " ") + "\n" + strings.Join(cmd.Environ(), "\n")
	files, _ := filepath.Glob(filepath.Join(s.scratch, "*"))
	for _, path := range files {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text += "\n" + string(data)
	}
	for _, why := range s.Bypasses() {
		text += "\nbypass: " + why
	}
	return strings.NewReplacer("http://"+s.address+"/"+s.id, "RUN", s.scratch, "DIR").Replace(text)
}

type pairs = map[string]string

func TestClientsKeepTheUsersSetUp(t *testing.T) {
	const project = `{"env":{"ANTHROPIC_BASE_URL":"https://project.test"}}`
	const gateway = "model_provider = 'gw'\r\n[model_providers.gw]\r\nbase_url = 'https://gw.test/v1'\r\n"
	for name, c := range map[string]struct {
		user
		want, absent []string
	}{
		"any program": {
			user: user{argv: []string{"agent"}, env: pairs{"OPENAI_BASE_URL": "http://localhost:8000/v1/", "NO_PROXY": "corp.test"}},
			want: []string{"ANTHROPIC_BASE_URL=RUN/https-api.anthropic.com\n", "OPENAI_BASE_URL=RUN/http-localhost_8000/v1\n", "NO_PROXY=corp.test,127.0.0.1"},
		},
		"one upstream for both styles": {
			user: user{argv: []string{"agent"}, upstream: "https://gw.test/api/v1", env: pairs{"ANTHROPIC_BASE_URL": "https://other.test"}},
			want: []string{"ANTHROPIC_BASE_URL=RUN/https-gw.test/api\n", "OPENAI_BASE_URL=RUN/https-gw.test/api/v1\n"},
		},
		"claude's file beats the environment": {
			user: user{
				argv: []string{"claude", "hello"}, env: pairs{"ANTHROPIC_BASE_URL": "https://env.test"},
				files: pairs{".claude/settings.json": "\ufeff" + `{"env":{"ANTHROPIC_BASE_URL":"https://file.test/a"}}`},
			},
			want: []string{"--mcp-config DIR/mcp.json --settings DIR/settings.json hello\n", `"RUN/https-file.test/a"`, `"RUN/mcp"`},
		},
		"claude's own flags": {
			user: user{
				argv:  []string{"claude", "--settings=mine.json", "--mcp-config", "m.json", "--", "--settings=text"},
				files: pairs{"work/mine.json": `{"model":"x","permissions":{"allow":["Bash"]}}`},
			},
			want: []string{"--settings=DIR/settings.json --mcp-config m.json -- --settings=text\n", `{"model":"x","permissions":{"allow":["Bash","mcp__unelide"]}`},
		},
		"claude in a trusted project": {
			user: user{argv: []string{"claude"}, files: pairs{
				"work/.claude/settings.json": project, ".claude.json": `{"projects":{"$HOME":{"hasTrustDialogAccepted":true}}}`,
			}},
			want: []string{"RUN/https-project.test"},
		},
		"codex with a ChatGPT login": {
			user: user{argv: []string{"codex", "resume", "--last"}, files: pairs{".codex/auth.json": `{"OPENAI_API_KEY":null,"tokens":{}}`}},
			want: []string{`-c openai_base_url="RUN/https-chatgpt.com/backend-api/codex" -c mcp_servers.unelide={url="RUN/mcp"`, "} resume --last\n"},
		},
		"codex with a key": {
			user: user{argv: []string{"codex"}, files: pairs{".codex/auth.json": `{"OPENAI_API_KEY":"made-up"}`}},
			want: []string{`"RUN/https-api.openai.com/v1"`},
		},
		"codex with a provider and a profile": {
			user: user{argv: []string{"codex", "exec", "-p", "w", "-cmodel_providers.gw.name=Mine", "task"}, files: pairs{
				".codex/config.toml": gateway, ".codex/w.config.toml": "[model_providers.other]\nbase_url = 'https://other.test'",
			}},
			want: []string{`exec -p w -cmodel_providers.gw.name=Mine -c model_providers.gw.base_url="RUN/https-gw.test/v1"`},
		},
		"codex with a bare override": {
			user: user{argv: []string{"codex", "-c", "model_provider=openai", "--config=openai_base_url=https://flag.test/v1"}, files: pairs{".codex/config.toml": gateway}},
			want: []string{`-c openai_base_url="RUN/https-flag.test/v1"`},
		},
		"gemini's logins": {
			user: user{argv: []string{"gemini"}, env: pairs{"GOOGLE_CLOUD_LOCATION": "us-east5"}, files: pairs{
				".gemini/settings.json": `{"security":{"auth":{"selectedType":"vertex-ai"}}}`, "work/.env": "GOOGLE_GEMINI_BASE_URL=https://project.test",
			}},
			want: []string{
				"GOOGLE_VERTEX_BASE_URL=RUN/https-us-east5-aiplatform.googleapis.com", "CODE_ASSIST_ENDPOINT=RUN/https-cloudcode-pa.googleapis.com",
				"GOOGLE_GEMINI_BASE_URL=RUN/https-generativelanguage.googleapis.com",
			},
			absent: []string{"project.test"},
		},
		"gemini before a login is chosen": {user: user{argv: []string{"gemini"}}, absent: []string{"GOOGLE_GEMINI_BASE_URL"}},
		"qwen's models": {
			user: user{argv: []string{"qwen"}, env: pairs{"QWEN_CODE_SYSTEM_SETTINGS_PATH": "system.json"}, files: pairs{
				"work/system.json": `{"tools":{"exclude":["x"]}}`, "work/.env": "export HOST='a.test' # mine\r\nOPENAI_BASE_URL=https://b.test/v1",
				".qwen/settings.json": `{"model":{"baseUrl":"https://a.test/v1"}, // chosen
					"modelProviders":{"openai":[{"id":"m","baseUrl":"https://${HOST}/v1"}],"gemini":[{"id":"g"}]}}`,
			}},
			want: []string{
				`{"tools":{"exclude":["x"]}`, `{"id":"m","baseUrl":"RUN/https-a.test/v1"`, `"gemini":[{"id":"g"}]`, `},"baseUrl":"RUN/https-a.test/v1"}`,
				"OPENAI_BASE_URL=RUN/https-b.test/v1", `"toolResultsThresholdMinutes":-1`,
			},
		},
		"qwen in an untrusted project": {
			user: user{argv: []string{"qwen"}, files: pairs{
				".qwen/settings.json": `{"security":{"folderTrust":{"enabled":true}}}`, "work/.env": "OPENAI_BASE_URL=https://project.test",
			}},
			absent: []string{"project.test"},
		},
		"qwen in shadow": {
			user:   user{argv: []string{"qwen", "--openai-base-url", "https://a.test/v1"}, shadow: true},
			want:   []string{"--openai-base-url RUN/https-a.test/v1\n"},
			absent: []string{"mcpServers", "clearContextOnIdle"},
		},
		"opencode's providers": {
			user: user{
				argv: []string{"opencode"}, env: pairs{"OPENCODE_CONFIG_CONTENT": `{"model":"a/b"}`, "ANTHROPIC_API_KEY": "made-up", "PORT": "81"},
				files: pairs{
					"opencode.jsonc":                  `{"permission":"ask","provider":{"local":{"options":{"baseURL":"http://localhost:{env:PORT}/v1"}},},}`,
					".cache/opencode/models.json":     `{"router":{"api":"https://router.test/v1"},"unused":{"api":"https://unused.test"}}`,
					".local/share/opencode/auth.json": `{"router":{"type":"api"},"openai":{"type":"oauth"}}`,
				},
			},
			want: []string{
				`{"model":"a/b"`, `"local":{"options":{"baseURL":"RUN/http-localhost_81/v1"`, "RUN/https-router.test/v1",
				"RUN/https-api.anthropic.com/v1", `"permission":{"*":"ask","unelide_*":"allow"}`,
			},
			absent: []string{"unused", `"openai"`},
		},
		"claude behind a web proxy": {
			user: user{argv: []string{"claude"}, files: pairs{".claude/settings.json": `{"env":{"HTTPS_PROXY":"http://p.test","NO_PROXY":"corp.test"}}`}},
			want: []string{`"NO_PROXY":"corp.test,127.0.0.1"`},
		},
		"copilot's own provider": {
			user: user{argv: []string{"copilot"}, env: pairs{"COPILOT_PROVIDER_BASE_URL": "https://a.test/v1", "COPILOT_PROVIDER_TRANSPORT": "websockets"}},
			want: []string{"COPILOT_PROVIDER_BASE_URL=RUN/https-a.test/v1", "COPILOT_PROVIDER_TRANSPORT=http"}, absent: []string{"bypass"},
		},
		"copilot on GitHub's models": {user: user{argv: []string{"copilot"}}, want: []string{"bypass: only a provider"}, absent: []string{"RUN/"}},
		"cline": {
			user: user{argv: []string{"cline", "--config", "/c"}, env: pairs{"BUN_OPTIONS": "--smol"}},
			want: []string{"BUN_OPTIONS=--smol --preload DIR/unelide.js", `ownOptions = "--smol"`, "CLINE_SANDBOX_DATA_DIR=/c/data"}, absent: []string{"bypass"},
		},
		"cline on bedrock": {
			user: user{argv: []string{"cline"}, files: pairs{".cline/data/settings/providers.json": `{"lastUsedProvider":"bedrock"}`}},
			want: []string{"bypass: its bedrock models"},
		},
		"cline's hub": {user: user{argv: []string{"cline", "hub", "start"}}, absent: []string{"--preload", "CLINE_SANDBOX=1"}},
		"aider's files": {
			user: user{argv: []string{"aider"}, env: pairs{"ANTHROPIC_BASE_URL": "https://env.test"}, files: pairs{
				".aider.conf.yml":      "openai-api-base: https://home.test/v1\r\nset-env: A=b\r\n",
				"work/.aider.conf.yml": "\ufeffopenai-api-base: https://project.test/v1", "work/.env": "ANTHROPIC_BASE_URL=https://file.test",
			}},
			want: []string{`AIDER_SET_ENV=["A=b","OPENAI_BASE_URL=RUN/https-project.test/v1","ANTHROPIC_API_BASE=RUN/https-file.test",`}, absent: []string{"bypass"},
		},
		"aider's own flags": {
			user: user{argv: []string{"aider", "--set-env", "ANTHROPIC_API_BASE=https://flag.test", "--model", "ollama/m", "--", "f"}},
			want: []string{"https://flag.test --set-env=", "--set-env=ANTHROPIC_API_BASE=RUN/https-flag.test ", " --model ollama/m -- f\n", "bypass: its ollama models"},
		},
		"openhands on its own cloud": {
			user: user{argv: []string{"openhands"}, env: pairs{"LLM_MODEL": "ignored"}, files: pairs{".openhands/agent_settings.json": `{"llm":{"model":"openhands/m"}}`}},
			want: []string{"--override-with-envs\n", "LLM_BASE_URL=RUN/https-llm-proxy.app.all-hands.dev"}, absent: []string{"ignored"},
		},
		"openhands with a key": {
			user: user{argv: []string{"openhands"}, files: pairs{".openhands/agent_settings.json": `{"llm":{"model":"anthropic/m","base_url":null}}`}},
			want: []string{"ANTHROPIC_API_BASE=RUN/https-api.anthropic.com"}, absent: []string{"--override-with-envs", "LLM_BASE_URL"},
		},
		"pi":                   {user: user{argv: []string{"pi", "-c"}}, want: []string{"--extension DIR/unelide.js -c\n", `"RUN/route"`}},
		"pi's package command": {user: user{argv: []string{"pi", "install", "x"}}, absent: []string{"--extension"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, cmd, err := c.command(t)
			if err != nil {
				t.Fatal(err)
			}
			got := given(t, s, cmd)
			for _, text := range slices.Concat(c.want, c.absent) {
				if want := slices.Contains(c.want, text); strings.Contains(got, text) != want {
					t.Errorf("holds %s: got %t, want %t, in\n%s", text, !want, want, got)
				}
			}
		})
	}
}

func TestBadSetUpsNameTheCauseAndNoKey(t *testing.T) {
	for want, u := range map[string]user{
		"settings.json: line 2, column": {argv: []string{"claude"}, files: pairs{".claude/settings.json": "{\n\"key\": hunter2}"}},
		"does not trust this folder":    {argv: []string{"claude"}, files: pairs{"work/.claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"https://a.test"}}`}},
		"none.json: no such file":       {argv: []string{"claude", "--settings", "none.json"}},
		"config.toml: line 2":           {argv: []string{"codex"}, files: pairs{".codex/config.toml": "\nkey = hunter2"}},
		".aider.conf.yml: line 2":       {argv: []string{"aider"}, files: pairs{".aider.conf.yml": "\nmodel: [hunter2]"}},
		"only the openai provider":      {argv: []string{"codex", "--oss"}},
		"CONTENT: not a JSON object":    {argv: []string{"opencode"}, env: pairs{"OPENCODE_CONFIG_CONTENT": "[]"}},
		"OPENAI_BASE_URL: the base URL": {argv: []string{"agent"}, env: pairs{"OPENAI_BASE_URL": "me:hunter2@a.test"}},
	} {
		t.Run(want, func(t *testing.T) {
			if _, _, err := u.command(t); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no key", err, want)
			}
		})
	}
}

func TestServerAnswersOnlyItsOwnRun(t *testing.T) {
	s, _, err := user{argv: []string{"codex"}, upstream: "https://gw.test"}.command(t)
	if err != nil {
		t.Fatal(err)
	}
	const notFound = "404 page not found\n"
	for path, want := range map[string]string{
		s.id + "/https-gw.test/v1/a%2Fb?c=d": "https://gw.test/v1/a%2Fb?c=d",
		"guess/https-gw.test/v1/responses":   notFound,
		s.id + "/https-other.test/v1":        notFound,
		s.id + "/mcp":                        notFound, // without Codex's token
		s.id + "/route":                      notFound, // Pi's alone
	} {
		response, err := http.Get("http://" + s.address + "/" + path)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if string(got) != want {
			t.Errorf("%s gave %q, want %q", path, got, want)
		}
	}
	s.Close()
	if _, err := os.Stat(s.scratch); err == nil {
		t.Error("the run's files outlived it")
	}
}

func TestDigestIsBounded(t *testing.T) {
	var d Digest
	log := d.Logger()
	log.Info("no warning")
	for i := range 100 {
		log.Warn("the store failed", "try", i)
		log.Error(fmt.Sprint(i, strings.Repeat(" long", 500)))
	}
	lines := d.Lines()
	if len(lines) != digestKinds+1 || lines[0] != "the store failed: try=0 (100 times)" || lines[digestKinds] != "and 93 others" || len(lines[1]) > 2*digestChars {
		t.Errorf("got %q, want one short line for each of %d kinds and a count of the rest", lines, digestKinds)
	}
}
