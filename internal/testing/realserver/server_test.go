package realserver

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/testing/testenv"
)

const contextTokens = 2048

// startServer runs llama.cpp on a free loopback port until the test ends, and gives its URL.
func startServer(t *testing.T) string {
	testenv.Slow(t)
	folder := os.Getenv("UNELIDE_LLAMA")
	if folder == "" {
		testenv.Missing(t, "llama.cpp and a model (set UNELIDE_LLAMA to what .ci/model prints)")
	}
	cmd := exec.Command(filepath.Join(folder, "llama-server"), "--model", filepath.Join(folder, "model.gguf"),
		"--host", "127.0.0.1", "--port", "0", "--offline", "--ctx-size", strconv.Itoa(contextTokens),
		// Only the last prompt is cached, so a count of cached tokens is about that one.
		"--parallel", "1", "--cache-ram", "0",
		// Every run gets the same words, and never half of a character.
		"--grammar", `root ::= "Noted."`, "--temp", "0",
		// Threads that share a core wait for each other, and half floats are slow without AVX.
		"--threads", "1", "--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32")
	cmd.Env = []string{"MKL_NUM_THREADS=1", "HOME=" + t.TempDir()}
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		_, url, ready := strings.Cut(lines.Text(), "server is listening on ")
		if ready {
			go io.Copy(io.Discard, stderr) //nolint:errcheck // It ends with the process.
			return url
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("the server ended before it listened:\n%s", strings.Join(said, "\n"))
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
