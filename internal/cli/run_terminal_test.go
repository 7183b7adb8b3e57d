package cli

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// patience is how long a client may take over one step on a loaded machine.
const patience = 4 * time.Minute

// terminal is a tmux server of the test's own, with one program in it.
type terminal struct {
	t      *testing.T
	socket string
	env    []string
}

// openTerminal starts cmd in a terminal, whose screen outlasts it.
func openTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	term := &terminal{t: t, socket: filepath.Join(t.TempDir(), "s"), env: append(cmd.Env, "LANG=C.UTF-8")}
	term.tmux(slices.Concat(
		[]string{"set-option", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "200", "-y", "60", "-c", cmd.Dir}, cmd.Args)...)
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.t.Helper()
	cmd := exec.Command(testenv.Program(term.t, "tmux"), slices.Concat([]string{"-u", "-f", "/dev/null", "-S", term.socket}, args)...)
	cmd.Env = term.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

func (term *terminal) screen() string { return term.tmux("capture-pane", "-p", "-J") }

func (term *terminal) shows(text string) bool { return strings.Contains(term.screen(), text) }

func (term *terminal) press(key string) { term.tmux("send-keys", key) }

// paste marks the text as pasted, so that the program takes no part of it for a key.
func (term *terminal) paste(text string) { term.tmux("set-buffer", text, ";", "paste-buffer", "-p") }

func (term *terminal) waitUntil(what string, done func() bool) {
	term.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			term.t.Fatalf("gave up waiting for %s\n%s", what, term.screen())
		}
	}
}

func (term *terminal) waitFor(text string) {
	term.t.Helper()
	term.waitUntil(text, func() bool { return term.shows(text) })
}

// enter sends a line once the program shows that it has it.
func (term *terminal) enter(line string) {
	term.t.Helper()
	term.paste(line)
	term.waitFor(line)
	term.press("Enter")
}

func (term *terminal) waitForExit() {
	term.t.Helper()
	term.waitUntil("the program to end", func() bool { return term.tmux("display-message", "-p", "#{pane_dead}") == "1\n" })
}
