package cli

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

// toollessJob is the long job for a client that gives its model no tools.
type toollessJob struct {
	realClient
	project map[string]string
	typed   string   // at the client's prompt
	replies []string // the model's, in order
	// stays is what every request must hold, and last what the last must hold as well.
	stays, last []string
}

func partCommand(step int) string {
	if step == 2 {
		return earlyCommand
	}
	return fmt.Sprintf("seq -f 'part %d, piece %%g, was checked and sound' 80", step)
}

// aiderJob has the user run commands and ask about them. The model edits a file twice, which
// makes Aider move the file's text to a new place in its history. The file is over half of the budget.
func aiderJob() toollessJob {
	const rule = "Never touch the ledger."
	edit := func(from, to string) string {
		return "parts.txt\n```\n<<<<<<< SEARCH\n" + from + "\n=======\n" + to + "\n>>>>>>> REPLACE\n```\n"
	}
	script := jobPrompt + " " + rule + "\n"
	replies := []string{edit("state: new", "state: begun")}
	for step := 1; step <= jobCalls; step++ {
		script += "/run " + partCommand(step) + "\n"
		if step%3 == 0 {
			script += fmt.Sprintf("How are the parts up to %d?\n", step)
			replies = append(replies, fmt.Sprintf("The parts up to %d are sound.", step))
		}
	}
	return toollessJob{
		realClient: realClient{
			name: "aider", budget: 27000, env: []string{"OPENAI_API_KEY=made-up", liteLLMOffline},
			args: []string{"--read", "rules.txt", "parts.txt"},
			files: map[string]string{".aider.conf.yml": "{openai-api-base: $UPSTREAM/v1, model: openai/m, edit-format: diff, git: false, yes-always: true, " +
				"max-chat-history-tokens: 1000000, pretty: false, analytics: false, check-update: false, show-release-notes: false, show-model-warnings: false}"},
		},
		project: map[string]string{
			"parts.txt": "state: new\n" + strings.Repeat("One more line of the list of parts.\n", 1400) + "The last of the parts.\n",
			"rules.txt": "Amounts are whole cents.\n",
		},
		typed:   script + "Close the list.\nIs that all?\n",
		replies: append(replies, edit("state: begun", "state: closed"), "All parts are done."),
		stays:   []string{"The last of the parts.", "Amounts are whole cents.", rule, "I switched to a new code base."},
		last:    []string{"parts.txt\n```\nstate: closed\n"},
	}
}

func miniJob() toollessJob {
	act := func(thought, command string) string {
		return "THOUGHT: " + thought + "\n\n```mswea_bash_command\n" + command + "\n```"
	}
	replies := []string{act("A list helps.", "cat > parts.txt <<'EOF'\nThe list of the parts.\nEOF"), act("It may be broken.", "ls missing.txt")}
	for step := 1; step <= jobCalls; step++ {
		replies = append(replies, act(fmt.Sprintf("Step %d is next.", step), partCommand(step)))
	}
	return toollessJob{
		realClient: realClient{
			name: "mini", budget: 14000,
			args: []string{"-c", "mini_textbased.yaml", "--model-class", "litellm_textbased", "-m", "openai/m", "-y", "--exit-immediately", "-t", jobPrompt},
			env: []string{
				"OPENAI_API_KEY=made-up", "OPENAI_BASE_URL=$UPSTREAM/v1", liteLLMOffline, "MSWEA_CONFIGURED=true", "MSWEA_COST_TRACKING=ignore_errors",
			},
		},
		replies: append(replies, act("All parts are done.", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")),
		stays:   []string{jobPrompt},
		last:    []string{"ls missing.txt → failed (exit 2)", "File: parts.txt"},
	}
}

func TestRealClientsWithoutToolsCanCarryOnFromAFold(t *testing.T) {
	useRealClients(t)
	for _, job := range []toollessJob{aiderJob(), miniJob()} {
		t.Run(job.name, func(t *testing.T) {
			testenv.Program(t, job.program())
			var mu sync.Mutex
			var views []*fakeprovider.Request
			provider := fakeprovider.New(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
				mu.Lock()
				defer mu.Unlock()
				views = append(views, r)
				return fakeprovider.Reply{Text: job.replies[min(len(views), len(job.replies))-1]}
			}})
			upstream := httptest.NewServer(provider)
			defer upstream.Close()

			home := job.home(t, upstream.URL)
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
			defer cancel()
			cmd := job.command(ctx, t, upstream.URL, home, realClient{files: job.project}.home(t, ""), nil, job.args)
			cmd.Stdin = strings.NewReader(job.typed)
			output, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(output), "All parts are done.") || strings.Count(string(output), "unelide: warning") != 1 ||
				!strings.Contains(string(output), "the model cannot get it back") {
				t.Fatalf("got error %v and this output, want the model's last words and one warning, of no recall:\n%s", err, lastLines(string(output), 30))
			}
			t.Log(lastLines(string(output), 1))
			for _, rejection := range provider.Rejections() {
				t.Errorf("the provider rejected a request: %v", rejection)
			}
			mu.Lock()
			defer mu.Unlock()
			job.check(t, views)

			// The marker says that the user can look things up.
			search := exec.CommandContext(ctx, testenv.Program(t, "unelide"), "search", "violet lantern")
			search.Env = []string{"HOME=" + home}
			if found, err := search.CombinedOutput(); err != nil || !strings.Contains(string(found), "violet") {
				t.Errorf("search gave error %v and %q, want the early result", err, found)
			}
		})
	}
}

func (j toollessJob) check(t *testing.T, views []*fakeprovider.Request) {
	if len(views) != len(j.replies) {
		t.Fatalf("the job took %d requests, want %d", len(views), len(j.replies))
	}
	folds := map[string]bool{}
	for i, r := range views {
		text, want := r.Text(), j.stays
		if err := os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%02d.json", i)), r.Body, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, fold, ok := strings.Cut(text, "This is context window "); ok {
			folds[fold[:strings.IndexByte(fold, ' ')]] = true
		}
		if i == len(views)-1 {
			want = append(want, j.last...)
		}
		for _, part := range want {
			if !strings.Contains(text, part) {
				t.Errorf("request %d lacks %q", i, part)
			}
		}
		if r.Tokens > j.budget || len(r.Tools) > 0 || strings.Contains(text, "history_") {
			t.Errorf("request %d has %d tokens and %d tools, want at most %d, and no tool offered or named", i, r.Tokens, len(r.Tools), j.budget)
		}
		for line := range strings.Lines(text) {
			if _, words, _ := strings.Cut(line, "] "); strings.HasPrefix(line, "[user r-") && !strings.Contains(j.typed+"(shown in full after this index)\n", words) {
				t.Errorf("request %d takes this for the user's words: %s", i, line)
			}
		}
	}
	if len(folds) < 3 || len(folds) > len(views)/2 {
		t.Errorf("%d folds in %d requests, want 3 or more, and most requests without one", len(folds), len(views))
	}
}
