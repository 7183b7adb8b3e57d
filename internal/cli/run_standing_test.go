package cli

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

const (
	projectRule   = "Amounts are whole cents, and floats are forbidden."
	skillRule     = "Always sign the tag with the walnut key."
	skillText     = "---\nname: ship\ndescription: Tags a release\n---\n" + skillRule + "\n"
	pictureTask   = "Make the receipt look like this picture."
	correction    = "Leave the invoices table alone."
	clientSummary = "The receipt is half done, and the heron is next."
)

// A terminalClient is a coding agent as a person uses it. $PROJECT stands for its folder in its files.
type terminalClient struct {
	realClient
	project map[string]string // the files there

	ready           string   // on the screen once it takes input
	modes           []string // what each press of shift+tab puts there, up to plan mode and back
	planOn, planOff string   // in the notices that the model gets
	skillMention    string   // loads the skill, if the model has no tool for that
	compacted       string   // on the screen after /compact
	context         []string // in what it tells the model once, and again after /compact
}

var terminalClients = []terminalClient{
	{
		realClient: realClient{
			name: "claude", budget: 36000, shell: "Bash", input: `{"command":%q}`,
			env: []string{
				"ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
				"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false",
			},
			files: map[string]string{
				".claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"$UPSTREAM"},
					"permissions":{"allow":["Bash","Skill"],"defaultMode":"default","disableAutoMode":"disable"}}`,
				".claude.json": `{"hasCompletedOnboarding":true,"hasSeenAutoDefaultNudge":true,"customApiKeyResponses":{"approved":["made-up"]},
					"projects":{"$PROJECT":{"hasTrustDialogAccepted":true}}}`,
			},
		},
		project: map[string]string{"CLAUDE.md": projectRule, ".claude/skills/ship/SKILL.md": skillText},
		ready:   "manual mode on", modes: []string{"accept edits on", "plan mode on", "manual mode on"},
		planOn: "Plan mode is active", planOff: "Exited Plan Mode", compacted: "Compacted",
		context: []string{projectRule, "- ship:", "Primary working directory"},
	},
	{
		realClient: realClient{
			name: "codex", budget: 26000, shell: "exec", input: `text(await tools.exec_command({cmd:%q,login:false}))`,
			args: []string{"-s", "danger-full-access", "-a", "never"},
			env:  []string{"KEY=made-up"},
			files: map[string]string{".codex/config.toml": codexQuiet + `model_provider = "mine"
model_providers.mine = { name = "Mine", base_url = "$UPSTREAM/v1", env_key = "KEY" }
projects."$PROJECT".trust_level = "trusted"`},
		},
		project: map[string]string{"AGENTS.md": projectRule, ".agents/skills/ship/SKILL.md": skillText},
		ready:   " default · ", modes: []string{"for Plan mode", "for Default mode"},
		planOn: "<collaboration_mode># Plan Mode", planOff: "<collaboration_mode># Collaboration Mode: Default",
		skillMention: "Use $ship for it. ", compacted: "Context compacted",
		context: []string{projectRule, "- ship:", "<environment_context>", "<permissions instructions>"},
	},
}

func TestRealClientsKeepWhatIsInForce(t *testing.T) {
	useRealClients(t)
	for _, client := range terminalClients {
		t.Run(client.name, func(t *testing.T) {
			s := startSitting(t, client)
			s.term.waitFor(client.ready)
			s.say("Hello there.") // the start is pinned, so nothing after this stays by luck
			s.finish()

			s.cycle(client.modes[:len(client.modes)-1])
			s.say("Think about how the till should round.")
			s.foldAway()
			s.want("in plan mode", client.context...)
			s.wantLast("in plan mode", client.planOn, client.planOff)
			s.finish()

			s.cycle(client.modes[len(client.modes)-1:])
			s.term.paste(filepath.Join(s.project, "receipt.png"))
			s.term.waitFor("[Image #1]")
			s.say(client.skillMention + pictureTask)
			if client.skillMention == "" {
				s.call("Skill", `{"skill":"ship"}`)
			}
			s.sayDuringACall(correction)
			s.foldAway()
			s.finish()
			s.say("Yes, go on.")
			s.foldAway()
			s.want("after a go-ahead", slices.Concat(client.context, []string{skillRule, pictureTask, correction})...)
			s.wantLast("after a go-ahead", client.planOff, client.planOn)
			s.wantLast("after a go-ahead", correction, pictureTask)
			if !pictureBlock.Match(s.request.Body) {
				t.Error("after a go-ahead, the task's picture is gone")
			}
			s.finish()

			s.say("/compact")
			s.finishWith("<summary>"+clientSummary+"</summary>", client.compacted)
			s.say("Carry on from there.")
			s.keep("compacted")
			for _, when := range []string{"one fold after compaction", "two folds after compaction"} {
				s.foldAway()
				s.want(when, slices.Concat(client.context, []string{clientSummary, "Carry on from there."})...)
				if strings.Contains(s.binding(), client.planOn) {
					t.Errorf("%s, plan mode is back", when)
				}
			}
			s.finish()

			s.exit()
			if s.term.shows("unelide: warning") {
				t.Errorf("the proxy warned:\n%s", s.term.screen())
			}
			for _, rejection := range s.provider.Rejections() {
				t.Errorf("the provider rejected a request: %v", rejection)
			}
			if client.name == "claude" {
				s.resumeAsPrinted(client)
			}
		})
	}
}

func TestRealClientsGetAnUnchangedFileBack(t *testing.T) {
	useRealClients(t)
	client := realClients[slices.IndexFunc(realClients, func(c realClient) bool { return c.name == "qwen" })]
	testenv.Program(t, client.program())
	const line = "the heron counts every coin twice"
	m, project := newModel(t, client), projectWith(t, map[string]string{"ledger.txt": line + "\n"})
	cmd := client.command(t.Context(), t, m.url, client.home(t, m.url), project, nil, client.args)
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	m.screen = func() string { said, _ := os.ReadFile(output.Name()); return string(said) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // a failure interrupts it

	read := fmt.Sprintf(`{"file_path":%q}`, filepath.Join(project, "ledger.txt"))
	m.await()
	m.call("read_file", read)
	m.foldAway()
	m.call("read_file", read)
	m.keep("unchanged")
	answer := m.request.Messages[len(m.request.Messages)-1].Results[0].Text
	if !strings.Contains(answer, "unchanged since last read") || !strings.Contains(answer, line) || !refPattern.MatchString(answer) {
		t.Errorf("the second read gave %q, want the client's answer with the file's text and its ref", answer)
	}
	m.replies <- fakeprovider.Reply{Text: "Done."}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v\n%s", err, m.screen())
	}
	for _, rejection := range m.provider.Rejections() {
		t.Errorf("the provider rejected a request: %v", rejection)
	}
}

var (
	pictureBlock = regexp.MustCompile(`"type":\s*"(input_)?image"`)
	recallFence  = regexp.MustCompile("(?s)```+chat recall\n.*?\n```")
)

// projectWith makes a folder with those files.
func projectWith(t *testing.T, files map[string]string) string {
	project, err := filepath.EvalSymlinks(realClient{files: files}.home(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// model lets a test answer a client's requests one at a time.
type model struct {
	t        *testing.T
	client   realClient
	provider *fakeprovider.Server
	url      string
	screen   func() string // what the client has printed

	requests chan *fakeprovider.Request
	replies  chan fakeprovider.Reply
	request  *fakeprovider.Request // the one that awaits a reply
	step     int
}

func newModel(t *testing.T, client realClient) *model {
	m := &model{t: t, client: client, requests: make(chan *fakeprovider.Request), replies: make(chan fakeprovider.Reply, 1)}
	ctx := t.Context()
	m.provider = fakeprovider.New(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply { return m.reply(ctx, r) }})
	upstream := httptest.NewServer(m.provider)
	t.Cleanup(upstream.Close)
	m.url = upstream.URL
	return m
}

func (m *model) reply(ctx context.Context, r *fakeprovider.Request) fakeprovider.Reply {
	hasShell := slices.ContainsFunc(r.Tools, func(tool fakeprovider.Tool) bool { return tool.Name == m.client.shell })
	if !hasShell && !strings.Contains(r.Text(), "CHECKPOINT COMPACTION") || bytes.Contains(r.Body, []byte(`"type":"json_schema"`)) {
		return fakeprovider.Reply{Text: `{"title":"A title"}`}
	}
	select {
	case m.requests <- r:
	case <-ctx.Done():
	}
	select {
	case reply := <-m.replies:
		return reply
	case <-ctx.Done():
		return fakeprovider.Reply{Text: "The test is over."}
	}
}

func (m *model) await() {
	m.t.Helper()
	select {
	case m.request = <-m.requests:
		m.step++
	case <-time.After(patience):
		m.t.Fatalf("no request followed step %d; rejections: %v\n%s", m.step, m.provider.Rejections(), m.screen())
	}
}

// call replies with a call, and waits for the request that has its result.
func (m *model) call(name, arguments string) {
	m.t.Helper()
	m.replies <- m.client.call(m.request, m.step, name, arguments)
	m.await()
}

func (m *model) shell(command string) {
	m.t.Helper()
	m.call(m.client.shell, fmt.Sprintf(m.client.input, command))
}

// foldAway works until a fold has passed all that has been said so far.
func (m *model) foldAway() {
	m.t.Helper()
	const mostCalls = 40
	// Qwen Code can lose the output of a command that ends at once.
	work := func() {
		m.shell(fmt.Sprintf("seq -f 'part %d, piece %%g, was checked and sound' 300; sleep 0.05", m.step))
	}
	first := fmt.Sprintf("'part %d, ", m.step)
	isFirst := func(c fakeprovider.Call) bool { return strings.Contains(c.Arguments, first) }
	for range mostCalls {
		work()
		if !slices.ContainsFunc(m.request.Messages, func(message fakeprovider.Message) bool { return slices.ContainsFunc(message.Calls, isFirst) }) {
			return
		}
	}
	m.t.Fatalf("%d calls brought no fold\n%s", mostCalls, m.screen())
}

// binding gives the request's text without the index, which is no instruction to a model.
func (m *model) binding() string { return recallFence.ReplaceAllString(m.request.Text(), "") }

// keep saves the request for whoever runs go test with -artifacts.
func (m *model) keep(name string) {
	if err := os.WriteFile(filepath.Join(m.t.ArtifactDir(), strings.ReplaceAll(name, " ", "-")+".json"), m.request.Body, 0o600); err != nil {
		m.t.Error(err)
	}
}

func (m *model) want(when string, texts ...string) {
	m.t.Helper()
	m.keep(when)
	for _, text := range texts {
		if !strings.Contains(m.binding(), text) {
			m.t.Errorf("%s, the request lacks %q", when, text)
		}
	}
}

// wantLast checks that a text is there, and that what it overrides does not follow it.
func (m *model) wantLast(when, text, overridden string) {
	m.t.Helper()
	if at := strings.LastIndex(m.binding(), text); at < 0 || strings.Contains(m.binding()[at:], overridden) {
		m.t.Errorf("%s, the request lacks %q or has %q after it", when, text, overridden)
	}
}

// A sitting is a client in a terminal, where the test plays both the user and the model.
type sitting struct {
	*model
	term    *terminal
	project string
	home    string
}

func startSitting(t *testing.T, c terminalClient) *sitting {
	testenv.Program(t, c.program())
	var picture strings.Builder
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"receipt.png": picture.String(), "gate.sh": "touch began; until [ -e open ]; do sleep 0.1; done; echo through\n"}
	maps.Copy(files, c.project)
	s := &sitting{model: newModel(t, c.realClient), project: projectWith(t, files)}

	c.files = maps.Clone(c.files)
	for name, text := range c.files {
		c.files[name] = strings.ReplaceAll(text, "$PROJECT", s.project)
	}
	s.home = c.home(t, s.url)
	s.term = openTerminal(t, c.command(t.Context(), t, s.url, s.home, s.project, nil, c.args))
	s.screen = s.term.screen
	return s
}

// say enters a line, and waits for the request that it brings.
func (s *sitting) say(line string) {
	s.t.Helper()
	s.term.enter(line)
	s.await()
}

// sayDuringACall enters a line while a command runs, and works until a request has it.
func (s *sitting) sayDuringACall(line string) {
	s.t.Helper()
	s.replies <- s.client.call(s.request, s.step, s.client.shell, fmt.Sprintf(s.client.input, "sh gate.sh"))
	s.term.waitUntil("the command to begin", func() bool {
		_, err := os.Stat(filepath.Join(s.project, "began"))
		return err == nil
	})
	s.term.enter(line)
	if err := os.WriteFile(filepath.Join(s.project, "open"), nil, 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.await()
	s.term.waitUntil("the client to pass the line on", func() bool {
		s.shell("echo ready")
		return strings.Contains(s.request.Text(), line)
	})
}

// finish gives the model's last words, and waits until the user can go on.
func (s *sitting) finish() {
	s.t.Helper()
	words := fmt.Sprintf("Finished at step %d.", s.step)
	s.finishWith(words, words)
}

func (s *sitting) finishWith(words, onScreen string) {
	s.t.Helper()
	s.term.waitUntil("the client to show that it works", s.busy)
	s.replies <- fakeprovider.Reply{Text: words}
	s.term.waitFor(onScreen)
	s.term.waitUntil("the client to stop working", func() bool { return !s.busy() })
}

var spinner = regexp.MustCompile(`[\x{2800}-\x{28ff}]`)

// busy goes by Claude Code's footer, or the spinner that Codex puts in the terminal's title.
func (s *sitting) busy() bool {
	return s.term.shows("esc to interrupt") || spinner.MatchString(s.term.tmux("display-message", "-p", "#{pane_title}"))
}

// cycle goes through the client's modes, which those texts announce.
func (s *sitting) cycle(modes []string) {
	s.t.Helper()
	for _, mode := range modes {
		s.term.press("BTab")
		s.term.waitFor(mode)
	}
}

func (s *sitting) exit() {
	s.t.Helper()
	s.term.enter("/exit")
	s.term.waitForExit()
}

// resumeAsPrinted runs the command that Claude Code gave on leaving, now that the proxy is gone.
func (s *sitting) resumeAsPrinted(c terminalClient) {
	s.t.Helper()
	printed := regexp.MustCompile(`(?m)^claude .*--resume .*`).FindString(s.term.screen())
	if printed == "" {
		s.t.Fatalf("no command to resume with\n%s", s.term.screen())
	}
	cmd := c.command(s.t.Context(), s.t, s.url, s.home, s.project, nil, nil)
	cmd.Args = []string{"sh", "-c", printed}
	s.term = openTerminal(s.t, cmd)
	s.screen = s.term.screen
	s.term.waitFor(c.ready)
	s.say("Are you back?")
	s.want("resumed", clientSummary, "Carry on from there.")
	s.finish()
	s.exit()
}
