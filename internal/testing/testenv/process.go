package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Binary builds the unelide command and gives its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	return buildIn(tb, Root())
}

// BinaryAt is [Binary] for an earlier commit, which must be in the repository's history.
func BinaryAt(tb testing.TB, commit string) string {
	tb.Helper()
	source := tb.TempDir()
	for _, args := range [][]string{{"clone", "--shared", "--no-checkout", Root(), "."}, {"checkout", commit}} {
		if out, err := exec.Command(Program(tb, "git"), append([]string{"-C", source}, args...)...).CombinedOutput(); err != nil {
			Missing(tb, fmt.Sprintf("commit %s in the repository's history (%s)", commit, bytes.TrimSpace(out)))
		}
	}
	return buildIn(tb, source)
}

func buildIn(tb testing.TB, source string) string {
	tb.Helper()
	dir := tb.TempDir()
	build := exec.Command("go", "build", "-o", dir, "./cmd/unelide")
	build.Dir, build.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "unelide")
}

// Measure runs cmd, and gives its time and its peak resident bytes, which are 0
// on a system without /proc. The system's own account of a finished child is no
// use here: it starts from the parent's size.
func Measure(tb testing.TB, cmd *exec.Cmd) (took time.Duration, peak int) {
	tb.Helper()
	start := time.Now()
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				tb.Fatalf("%s: %v", cmd, err)
			}
			return time.Since(start), peak
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, PeakMemory(cmd.Process.Pid))
		}
	}
}

// PeakMemory gives the most bytes that a running process has had resident.
func PeakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
