package cli

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// realClient is a coding agent with a user's set-up that names the fake
// provider, which stands for $UPSTREAM in it.
type realClient struct {
	name   string // the program, then what sets this run apart
	args   []string
	env    []string
	files  map[string]string // under the home folder
	budget int
	shell  string // the shell tool's name
	input  string // its arguments, with %q for the command
}

const (
	jobPrompt  = "Check every part of the build."
	codexQuiet = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures = { plugins = false, apps = false }\n"
)

func (c realClient) program() string { return strings.Fields(c.name)[0] }

const awsSecret = "made-up-secret"

// claudeOn is Claude Code on a cloud. Neither cloud's packages may ask the machine for a login.
func claudeOn(cloud, baseURL string, env ...string) realClient {
	return realClient{
		name: "claude on " + cloud, budget: 30000, shell: "Bash", input: `{"command":%q}`,
		args: []string{"-p", jobPrompt, "--settings", `{"permissions":{"allow":["Bash"]}}`, "--permission-mode", "dontAsk"},
		env: append(env, "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"),
		files: map[string]string{".claude/settings.json": `{"env":{"GCE_METADATA_HOST":"$UPSTREAM",` + baseURL + `}}`},
	}
}

var realClients = []realClient{
	{
		name: "claude", budget: 30000, shell: "Bash", input: `{"command":%q}`,
		args:  []string{"-p", jobPrompt, "--settings", `{"permissions":{"allow":["Bash"]}}`, "--permission-mode", "dontAsk"},
		env:   []string{"ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"},
		files: map[string]string{".claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"$UPSTREAM"}}`},
	},
	claudeOn("bedrock", `"ANTHROPIC_BEDROCK_BASE_URL":"$UPSTREAM"`,
		"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=MADEUP", "AWS_SECRET_ACCESS_KEY="+awsSecret),
	claudeOn("vertex", `"ANTHROPIC_VERTEX_BASE_URL":"$UPSTREAM/v1"`,
		"CLAUDE_CODE_USE_VERTEX=1", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "CLOUD_ML_REGION=us-east5", "ANTHROPIC_VERTEX_PROJECT_ID=made-up"),
	{
		name: "codex", budget: 22000, shell: "exec_command", input: `{"cmd":%q,"login":false}`,
		args:  []string{"exec", "--skip-git-repo-check", "-c", "sandbox_mode=danger-full-access", "-m", "gpt-5.5", jobPrompt},
		env:   []string{"CODEX_API_KEY=made-up"},
		files: map[string]string{".codex/config.toml": codexQuiet + `openai_base_url = "$UPSTREAM/v1"`},
	},
	{
		// The default model calls its tools from JavaScript.
		name: "codex code mode", budget: 22000, shell: "exec", input: `text(await tools.exec_command({cmd:%q,login:false}))`,
		args: []string{"exec", "--skip-git-repo-check", "-s", "danger-full-access", jobPrompt},
		env:  []string{"KEY=made-up"},
		files: map[string]string{".codex/config.toml": codexQuiet + `model_provider = "mine"
model_providers.mine = { name = "Mine", base_url = "$UPSTREAM/v1", env_key = "KEY" }`},
	},
	{
		name: "qwen", budget: 36000, shell: "run_shell_command", input: `{"command":%q}`,
		args: []string{jobPrompt, "--auth-type", "openai", "-m", "m", "--approval-mode", "yolo"},
		env:  []string{"OPENAI_API_KEY=made-up"},
		files: map[string]string{".qwen/settings.json": `{
			"modelProviders": {"openai": [{"id": "m", "envKey": "OPENAI_API_KEY", "baseUrl": "$UPSTREAM/v1"}]},
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false},
			"memory": {"enableManagedAutoMemory": false}}`},
	},
	{
		name: "gemini", budget: 26000, shell: "run_shell_command", input: `{"command":%q}`,
		args: []string{"-m", "gemini-3-pro-preview", "--approval-mode", "yolo", "-p", jobPrompt},
		env:  []string{"GEMINI_API_KEY=made-up", "GEMINI_CLI_TRUST_WORKSPACE=true", "NO_PROXY=127.0.0.1"},
		files: map[string]string{".gemini/.env": "GOOGLE_GEMINI_BASE_URL=$UPSTREAM", ".gemini/settings.json": `{
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false},
			"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"disableLoopDetection": true}}`},
	},
	{
		name: "opencode", budget: 22000, shell: "bash", input: `{"command":%q,"description":"Check a part"}`,
		args: []string{"run", "-m", "anthropic/claude-sonnet-4-5", "--variant", "high", jobPrompt},
		env: []string{
			"ANTHROPIC_API_KEY=made-up", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_PURE=1", "npm_config_offline=true",
			`OPENCODE_CONFIG_CONTENT={"permission":{"bash":"allow"},"snapshot":false}`,
		},
		files: map[string]string{".config/opencode/opencode.jsonc": `{"provider":{"anthropic":{"options":{"baseURL":"$UPSTREAM/v1"}}}}`},
	},
	{
		name: "pi", budget: 14000, shell: "bash", input: `{"command":%q}`,
		args:  []string{"--offline", "--provider", "anthropic", "--model", "claude-sonnet-4-5", "--thinking", "high", "-p", jobPrompt},
		env:   []string{"ANTHROPIC_API_KEY=made-up", "PI_TELEMETRY=0"},
		files: map[string]string{".pi/agent/models.json": `{"providers":{"anthropic":{"baseUrl":"$UPSTREAM"}}}`},
	},
	{
		name: "pi on responses", budget: 14000, shell: "bash", input: `{"command":%q}`,
		args:  []string{"--offline", "--provider", "openai", "--model", "gpt-5", "--thinking", "high", "-p", jobPrompt},
		env:   []string{"OPENAI_API_KEY=made-up", "PI_TELEMETRY=0"},
		files: map[string]string{".pi/agent/models.json": `{"providers":{"openai":{"baseUrl":"$UPSTREAM/v1"}}}`},
	},
	{
		name: "copilot", budget: 26000, shell: "bash", input: `{"command":%q,"description":"Check a part"}`,
		args: []string{"--allow-all", "--model", "claude-sonnet-4.5", "-p", jobPrompt},
		env: []string{
			"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=$UPSTREAM", "COPILOT_PROVIDER_API_KEY=made-up",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		},
	},
	{
		name: "cline", budget: 20000, shell: "run_commands", input: `{"commands":[%q]}`,
		args: []string{"--act", "--thinking", "high", jobPrompt},
		env:  []string{"CLINE_TELEMETRY_DISABLED=1", "CLINE_NO_AUTO_UPDATE=1"},
		files: map[string]string{".cline/data/settings/providers.json": `{"version": 1, "lastUsedProvider": "deepseek", "providers": {"deepseek": {
			"settings": {"provider": "deepseek", "apiKey": "made-up", "model": "deepseek-reasoner", "baseUrl": "$UPSTREAM/v1"},
			"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}}}`},
	},
	{
		name: "openhands", budget: 22000, shell: "terminal", input: `{"command":%q,"security_risk":"LOW"}`,
		args: []string{"--headless", "--task", jobPrompt},
		env:  []string{liteLLMOffline, "DO_NOT_TRACK=1"},
		files: map[string]string{".openhands/agent_settings.json": `{"kind": "Agent",
			"llm": {"model": "anthropic/claude-sonnet-4-5", "api_key": "made-up", "base_url": "$UPSTREAM", "usage_id": "agent"}}`},
	},
}

// liteLLMOffline stops LiteLLM fetching its list of models.
const liteLLMOffline = "LITELLM_LOCAL_MODEL_COST_MAP=True"

func useRealClients(t *testing.T) {
	testenv.Slow(t)
	if folder := os.Getenv("UNELIDE_CLIENTS"); folder != "" {
		t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
}

func TestRealClientsFinishALongJobAndRecall(t *testing.T) {
	useRealClients(t)
	for _, client := range realClients {
		t.Run(client.name, func(t *testing.T) {
			testenv.Program(t, client.program())
			job := &scriptedJob{client: client}
			provider := fakeprovider.New(fakeprovider.Config{Reply: job.reply, AWSSecret: awsSecret})
			upstream := httptest.NewServer(provider)
			defer upstream.Close()

			output := client.run(t, upstream.URL)
			for _, rejection := range provider.Rejections() {
				t.Errorf("the provider rejected a request: %v", rejection)
			}
			job.check(t, output)
		})
	}
}

func (c realClient) run(t *testing.T, upstream string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	cmd := c.command(ctx, t, upstream, c.home(t, upstream), t.TempDir(), nil, c.args)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, lastLines(string(output), 30))
	}
	return string(output)
}

// home makes a scratch home with the user's files.
func (c realClient) home(t *testing.T, upstream string) string {
	home := t.TempDir()
	for name, text := range c.files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "$UPSTREAM", upstream)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// command runs the client with nothing of this process's environment but PATH.
func (c realClient) command(ctx context.Context, t *testing.T, upstream, home, project string, flags, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, testenv.Program(t, "unelide"),
		slices.Concat([]string{"run", "--budget", strconv.Itoa(c.budget)}, flags, []string{"--", c.program()}, args)...)
	// The web proxy is the fake provider, so that no stray request leaves the machine.
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "HTTPS_PROXY=" + upstream}, c.env...)
	for i, variable := range cmd.Env {
		cmd.Env[i] = strings.ReplaceAll(variable, "$UPSTREAM", upstream)
	}
	cmd.Dir, cmd.WaitDelay = project, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

const (
	jobCalls = 62
	// The shell computes the answer, so only a result holds it. It is made of
	// plain words, which no glossary keeps.
	earlyCommand = "seq 100 160; printf 'the otter sleeps under a %s%s lantern\\n' vio let; seq 200 260; sleep 0.3"
	earlyAnswer  = "under a violet lantern"
)

var refPattern = regexp.MustCompile(`\b[a-z]-[a-z0-9]{8,}\b`)

// scriptedJob plays a model that runs commands, then searches for an early
// result and reads it. It counts its own steps, as the view forgets them.
type scriptedJob struct {
	client realClient

	mu                 sync.Mutex
	step               int
	results            int
	folds, lastLength  int
	largest            int
	thought, forgotten bool
	found, read        string
}

func (j *scriptedJob) reply(r *fakeprovider.Request) fakeprovider.Reply {
	if !slices.ContainsFunc(r.Tools, func(tool fakeprovider.Tool) bool { return tool.Name == j.client.shell }) {
		return fakeprovider.Reply{Text: "A title"}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(r.Messages) < j.lastLength {
		j.folds++
	}
	j.lastLength, j.largest = len(r.Messages), max(j.largest, r.Tokens)
	// Gemini CLI sends back its thinking's signatures, and not its text.
	j.thought = j.thought || strings.Contains(string(r.Body), `"thoughtSignature":"ZmFrZS`)
	var newest fakeprovider.Result
	for _, m := range r.Messages {
		j.thought = j.thought || m.Thinking != ""
		for _, result := range m.Results {
			newest = result
		}
	}
	if strings.Contains(newest.Text, "checked and sound") {
		j.results++
	}

	j.step++
	call := func(name, arguments string) fakeprovider.Reply { return j.client.call(r, j.step, name, arguments) }
	switch {
	case j.step == 2:
		return call(j.client.shell, fmt.Sprintf(j.client.input, earlyCommand))
	case j.step <= jobCalls:
		// Qwen Code can lose the output of a command that ends at once.
		command := fmt.Sprintf("seq -f 'part %d, piece %%g, was checked and sound' 80; sleep 0.05", j.step)
		return call(j.client.shell, fmt.Sprintf(j.client.input, command))
	case j.step == jobCalls+1:
		j.forgotten = !strings.Contains(r.Text(), earlyAnswer)
		return call("history_search", `{"query":"violet lantern"}`)
	case j.step == jobCalls+2:
		j.found = newest.Text
		return call("history_read", fmt.Sprintf(`{"ref":%q}`, refPattern.FindString(j.found)))
	}
	j.read = newest.Text
	return fakeprovider.Reply{Text: "All parts are done."}
}

// call is a reply that calls a tool, under the name that the request gives it.
func (c realClient) call(r *fakeprovider.Request, step int, name, arguments string) fakeprovider.Reply {
	call := fakeprovider.Call{Name: name, Arguments: arguments, Custom: !strings.HasPrefix(arguments, "{")}
	for _, tool := range r.Tools {
		if tool.Name == name || name != c.shell && strings.HasSuffix(tool.Name, name) {
			call.Name, call.Namespace = tool.Name, tool.Namespace
		}
	}
	return fakeprovider.Reply{Thinking: fmt.Sprintf("Step %d is next.", step), Calls: []fakeprovider.Call{call}}
}

func (j *scriptedJob) check(t *testing.T, output string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	t.Logf("%d results, %d folds, at most %d tokens\n%s", j.results, j.folds, j.largest, lastLines(output, 4))
	if j.step != jobCalls+3 || !strings.Contains(output, "All parts are done.") {
		t.Errorf("the job took %d steps, want %d and the model's last words in the output", j.step, jobCalls+3)
	}
	if j.results < jobCalls*3/4 {
		t.Errorf("%d of %d commands gave their output", j.results, jobCalls)
	}
	if j.folds < 3 || j.largest > j.client.budget {
		t.Errorf("%d folds and at most %d tokens, want 3 or more and at most %d", j.folds, j.largest, j.client.budget)
	}
	if !j.thought {
		t.Error("no request held the model's thinking")
	}
	if !j.forgotten {
		t.Error("the early result was still in view, so recall proves nothing")
	}
	if !strings.Contains(j.read, earlyAnswer) {
		t.Errorf("recall did not give %q\nsearch: %s\nread: %s", earlyAnswer, j.found, j.read)
	}
	if last := lastLines(output, 1); !strings.Contains(last, fmt.Sprintf("%d folds", j.folds)) || !strings.Contains(last, "2 recalls") {
		t.Errorf("the closing line is %q, want %d folds and 2 recalls", last, j.folds)
	}
	if strings.Contains(output, "unelide: warning") {
		t.Errorf("the proxy warned:\n%s", lastLines(output, 12))
	}
}
