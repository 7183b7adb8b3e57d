package cli

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/fakeprovider"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var (
	soakCalls   = flag.Int("soak-calls", 45, "the calls that each client makes in the test of a history past the limit")
	soakMaxBody = flag.String("soak-max-body", "320kB", "the proxy's --max-body in that test")
)

// A client that never compacted would pass --max-body in this job, and die.
func TestRealClientsOutliveTheLimitOnABodyAndResume(t *testing.T) {
	useRealClients(t)
	const again = "Now find the otter."
	resumes := map[string][]string{
		"claude":          {"-c", "-p", again, "--permission-mode", "dontAsk"},
		"codex code mode": {"exec", "--skip-git-repo-check", "resume", "--last", again},
	}
	for _, client := range realClients {
		if resumes[client.name] == nil {
			continue
		}
		t.Run(client.program(), func(t *testing.T) {
			testenv.Program(t, client.program())
			job := &soakJob{client: client}
			provider := fakeprovider.New(fakeprovider.Config{Reply: job.reply})
			upstream := httptest.NewServer(provider)
			defer upstream.Close()
			home, project := client.home(t, upstream.URL), t.TempDir()
			for _, args := range [][]string{client.args, resumes[client.name]} {
				var output strings.Builder
				cmd := client.command(t.Context(), t, upstream.URL, home, project, []string{"--max-body", *soakMaxBody}, args)
				cmd.Stdout, cmd.Stderr = &output, &output
				started := time.Now()
				job.mu.Lock()
				err := cmd.Start()
				if err == nil {
					job.pid = cmd.Process.Pid
				}
				job.mu.Unlock()
				if err == nil {
					err = cmd.Wait()
				}
				if err != nil {
					t.Fatalf("%v\n%s", err, lastLines(output.String(), 30))
				}
				t.Logf("after %s: %s", time.Since(started).Round(time.Second), lastLines(output.String(), 2))
			}
			job.mu.Lock()
			defer job.mu.Unlock()
			t.Logf("%d compactions; the proxy's peak memory in MB at each fifth of the job: %v, and in the resume: %d",
				job.compactions, job.peaks, job.resumedPeak)
			if job.compactions == 0 || !strings.Contains(job.read, earlyAnswer) {
				t.Errorf("after %d compactions recall gave %.300q, want one or more and the first result", job.compactions, job.read)
			}
			// In a shorter job the proxy's caches are still filling.
			if *soakCalls >= 5000 && len(job.peaks) == 5 && job.peaks[4] > job.peaks[1]*11/10 {
				t.Errorf("the proxy's peak memory rose from %d to %d MB", job.peaks[1], job.peaks[4])
			}
			// Claude Code keeps its last reply through a compaction, with thinking that was bound
			// to the old history. The provider refuses that once, and the proxy sends it without.
			refused := provider.Rejections()
			otherFault := func(e *fakeprovider.Error) bool { return !strings.Contains(e.Error(), "`thinking` block") }
			if len(refused) > job.compactions || slices.ContainsFunc(refused, otherFault) {
				t.Errorf("the provider rejected requests: %v", refused)
			}
		})
	}
}

// soakJob plays a model that runs commands, summarises when the client asks,
// and after a resume recalls the first result.
type soakJob struct {
	client realClient

	mu                sync.Mutex
	pid               int // the proxy's
	step, compactions int
	peaks             []int64
	resumedPeak       int64
	read              string
}

func (j *soakJob) reply(r *fakeprovider.Request) fakeprovider.Reply {
	j.mu.Lock()
	defer j.mu.Unlock()
	var newest fakeprovider.Result
	asked := ""
	for _, m := range r.Messages {
		asked += m.Text
		if m.Role == "assistant" {
			asked = ""
		}
		for _, result := range m.Results {
			newest = result
		}
	}
	switch {
	case strings.Contains(asked, "CHECKPOINT COMPACTION") || strings.Contains(asked, "create a detailed summary"):
		j.compactions++
		return fakeprovider.Reply{Text: "<summary>Many parts were checked, and more are to come.</summary>"}
	case !slices.ContainsFunc(r.Tools, func(tool fakeprovider.Tool) bool { return tool.Name == j.client.shell }):
		return fakeprovider.Reply{Text: "A title"}
	}
	j.step++
	if j.step <= *soakCalls && j.step%(*soakCalls/5) == 0 {
		j.peaks = append(j.peaks, int64(testenv.PeakMemory(j.pid))/1e6)
	}
	shell := func(command string) fakeprovider.Reply {
		return j.client.call(r, j.step, j.client.shell, fmt.Sprintf(j.client.input, command))
	}
	switch {
	case j.step == 1:
		return shell(earlyCommand)
	case j.step <= *soakCalls:
		return shell(fmt.Sprintf("seq -f 'part %d, piece %%g, was checked and sound' 160", j.step))
	case j.step == *soakCalls+2:
		return j.client.call(r, j.step, "history_search", `{"query":"violet lantern"}`)
	case j.step == *soakCalls+3:
		return j.client.call(r, j.step, "history_read", fmt.Sprintf(`{"ref":%q}`, refPattern.FindString(newest.Text)))
	}
	j.read, j.resumedPeak = newest.Text, int64(testenv.PeakMemory(j.pid))/1e6
	return fakeprovider.Reply{Text: "All parts are done."}
}
