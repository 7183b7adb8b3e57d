//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// needsMore matches the examples that wait for a signal or need another program
// or host. They are parsed, and the rest are run.
var needsMore = regexp.MustCompile(`unelide (serve|service|setup|run|ui)\b|--watch|--upstream|postgres://|claude mcp|\| jq`)

func TestEveryCommandHasExamplesThatWork(t *testing.T) {
	root := newRootCommand(&app{})
	for _, cmd := range commandsUnder(root) {
		if cmd.HasParent() && cmd.Parent().Name() == "completion" {
			continue // Cobra's own text shows how to use each
		}
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			if !strings.Contains(cmd.Example, cmd.CommandPath()) {
				t.Fatalf("the examples are %q, want one of this command", cmd.Example)
			}
			sh, fillIn := exampleWorld(t)
			for line := range strings.Lines(cmd.Example) {
				if needsMore.MatchString(line) {
					parseExample(t, line)
				} else {
					sh(fillIn.Replace(line))
				}
			}
		})
	}
}

// exampleWorld makes the files and the store that the examples speak of. It
// gives a shell there, and the real names for their made-up ones.
func exampleWorld(t *testing.T) (sh func(string) string, fillIn *strings.Replacer) {
	home := t.TempDir()
	session, err := filepath.Abs("../../examples/session.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	sh = func(script string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Stderr = home, &stderr
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SESSION=" + session}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, &stderr)
		}
		return string(out)
	}
	made := sh(`sed s/example-checkout/3f2a41c2-7b1e-4c55-9a3d-52f0e8b7a914/ "$SESSION" > session.jsonl
		gzip < session.jsonl > session.jsonl.gz
		for folder in sessions trajectories .claude/projects/checkout; do mkdir -p $folder; cp session.jsonl $folder; done
		unelide import session.jsonl --owner platform
		unelide compact session.jsonl --to anthropic --model m > request.json
		unelide token create --owner platform
		unelide search connection refused --role tool --json`)
	return sh, strings.NewReplacer(
		"r-k3x9q2mf", regexp.MustCompile(`r-\w{8}\b`).FindString(made),
		"3f2a9c01b7de", regexp.MustCompile(`unelide_\w+`).FindString(made),
		// The session is short.
		"--lines 120:180", "--lines 1:2", "--min-calls 100", "--min-calls 1",
	)
}

// parseExample checks the flags, arguments and settings of each unelide in line.
func parseExample(t *testing.T, line string) {
	t.Helper()
	for _, m := range regexp.MustCompile(`\bunelide ([a-z][^|>]*)`).FindAllStringSubmatch(line, -1) {
		a := &app{stdout: io.Discard, stderr: io.Discard}
		root := newRootCommand(a)
		for _, cmd := range commandsUnder(root) {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.loadConfig(cmd) }
		}
		root.SetArgs(strings.Fields(m[1]))
		if err := root.Execute(); err != nil {
			t.Errorf("%s: %v", m[0], err)
		}
	}
}

func TestEveryValueThatIsOfferedWorks(t *testing.T) {
	sh, _ := exampleWorld(t)
	commands := map[string]string{
		"to": "compact session.jsonl --model m", "role": "search x", "by": "stats", "outcome": "search x",
		"trigger": "evidence x --agent claude-code --repo /home/dev/checkout",
	}
	for name, values := range flagChoices {
		for _, value := range values {
			if flag := " --" + name + "=" + value; commands[name] != "" {
				sh("unelide " + commands[name] + flag)
			} else if name != "api" { // it has the values of --to
				parseExample(t, "unelide serve"+flag)
			}
		}
	}
}
