package testenv

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"
)

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// Serve starts the binary's serve command on a free loopback port, and gives its
// URL. The process is killed when the test ends.
func Serve(tb testing.TB, binary string, flags ...string) (string, *exec.Cmd) {
	tb.Helper()
	cmd := exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	// It names its own address before the upstream's.
	lines := bufio.NewReader(stderr)
	first, err := lines.ReadString('\n')
	address := listening.FindString(first)
	if address == "" {
		tb.Fatalf("serve said %q and then %v, want its address", first, err)
	}
	go io.Copy(io.Discard, lines) //nolint:errcheck // It ends with the process.
	return address, cmd
}
