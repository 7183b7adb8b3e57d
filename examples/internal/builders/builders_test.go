package builders

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/examples/internal/script"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var examples = []struct{ runtime, file string }{
	{"python", "with_anthropic.py"},
	{"python", "with_openai.py"},
	{"python", "with_langgraph.py"},
	{"python", "with_openhands.py"},
	{"node", "anthropic.ts"},
	{"node", "openai.ts"},
	{"node", "vercel.ts"},
}

func TestAgentsRecallWhatWasFolded(t *testing.T) {
	testenv.Slow(t)
	bin := os.Getenv("UNELIDE_BUILDERS")
	if bin == "" {
		testenv.Missing(t, "Python, Node and the SDKs (set UNELIDE_BUILDERS to what .ci/builders prints)")
	}
	binary, source := testenv.Binary(t), copySource(t, bin)
	for _, example := range examples {
		t.Run(example.file, func(t *testing.T) {
			t.Parallel()
			script.Run(t, func(s script.Stage) (string, error) {
				proxy, _ := testenv.Serve(t, binary, "--upstream", s.URL, "--budget", strconv.Itoa(s.Options.Budget),
					"--store", filepath.Join(t.TempDir(), "store.db"))
				var stderr bytes.Buffer
				agent := exec.CommandContext(t.Context(), filepath.Join(bin, example.runtime), filepath.Join(source, example.file), s.Task)
				agent.Dir, agent.Stderr = t.TempDir(), &stderr
				agent.Env = []string{
					"HOME=" + t.TempDir(), "PROXY_URL=" + proxy, "SESSION=named",
					"ANTHROPIC_API_KEY=" + script.Key, "OPENAI_API_KEY=" + script.Key,
					"HTTPS_PROXY=" + outside(t), "NODE_USE_ENV_PROXY=1",
					// Without these, OpenHands downloads newer lists of prices and betas.
					"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
				}
				if err := os.CopyFS(agent.Dir, s.Folder); err != nil {
					return "", err
				}
				answer, err := agent.Output()
				if err != nil {
					return "", fmt.Errorf("%w\n%s", err, &stderr)
				}
				checkReports(t, stderr.String())
				return strings.TrimSpace(string(answer)), nil
			})
		})
	}
}

// outside gives the URL of a proxy that fails the test, for a library that would call another host.
func outside(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("got a request for %s, want none but to the provider", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// copySource puts the examples in a folder where Node finds the installed packages.
func copySource(t *testing.T, bin string) string {
	source := t.TempDir()
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", "*.[pt][ys]"))
	errs := []error{
		os.Symlink(filepath.Join(bin, "..", "node_modules"), filepath.Join(source, "node_modules")),
		os.WriteFile(filepath.Join(source, "package.json"), []byte(`{"type":"module"}`), 0o600),
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		errs = append(errs, err, os.WriteFile(filepath.Join(source, filepath.Base(file)), text, 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return source
}

// checkReports reads what the agent made of the headers on its replies.
func checkReports(t *testing.T, stderr string) {
	reports := regexp.MustCompile(`session named, window (\d+), (\d+) tokens saved`).FindAllStringSubmatch(stderr, -1)
	// The search is hidden, so the agent has a reply for each page and one with the answer.
	if len(reports) != script.Pages+1 {
		t.Fatalf("got %d replies with our headers, want %d:\n%s", len(reports), script.Pages+1, stderr)
	}
	if first, last := reports[0], reports[script.Pages]; first[1] != "1" || last[1] == "1" || last[2] == "0" {
		t.Errorf("got %q first and %q last, want window 1, and then a later one with tokens saved", first[0], last[0])
	}
}
