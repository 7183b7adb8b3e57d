//go:build unix

package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestServeLetsAStreamFinishAfterASignal(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	const first, last = "data: {\"choices\":[{\"delta\":{\"content\":\"hi\"},\"finish_reason\":\"stop\"}]}\n\n", "data: [DONE]\n\n"
	stopping := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, first)
		w.(http.Flusher).Flush()
		select {
		case <-stopping:
			fmt.Fprint(w, last)
		case <-ctx.Done():
		}
	}))
	t.Cleanup(upstream.Close)

	cmd := exec.CommandContext(ctx, "unelide", "serve", "--listen", "127.0.0.1:0", "--upstream", upstream.URL)
	cmd.Env = []string{storeVariable + "=" + filepath.Join(t.TempDir(), "store.db")}
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stderr := bufio.NewScanner(pipe)
	await := func(pattern string) string {
		t.Helper()
		for re := regexp.MustCompile(pattern); stderr.Scan(); {
			if m := re.FindStringSubmatch(stderr.Text()); m != nil {
				return m[len(m)-1]
			}
		}
		t.Fatalf("stderr ended with no match for %s", pattern)
		return ""
	}

	res, err := http.Post(await(`OPENAI_BASE_URL=(\S+)`)+"/chat/completions", "application/json",
		strings.NewReader(`{"model":"m","stream":true,"messages":[{"role":"user","content":"hello"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	await("^stopping")
	close(stopping)
	if got, err := io.ReadAll(res.Body); err != nil || string(got) != first+last {
		t.Errorf("got %q, %v, want the whole stream", got, err)
	}
	await(`\b1 request\b`)
	if err := cmd.Wait(); err != nil {
		t.Errorf("serve ended with %v, want success", err)
	}
}

func TestServeDemandsATokenAndLogsJSON(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer upstream.Close()
	env := []string{storeVariable + "=" + filepath.Join(t.TempDir(), "store.db")}
	unelide := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "unelide", args...)
		cmd.Env = env
		return cmd
	}
	printed, err := unelide("token", "create", "--owner", "platform").Output()
	if err != nil {
		t.Fatal(err)
	}
	token := strings.TrimSpace(string(printed))
	serve := unelide("serve", "--listen", "127.0.0.1:0", "--upstream", upstream.URL, "--auth", "--log-format", "json", "--log-level", "info")
	pipe, _ := serve.StderrPipe()
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n')
	expect := func(want int) {
		t.Helper()
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, regexp.MustCompile(`http://[\d.:]+`).FindString(first)+"/v1/models", nil)
		req.Header.Set("X-Unelide-Token", token)
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if res.Body.Close(); res.StatusCode != want {
			t.Errorf("got %s, want %d", res.Status, want)
		}
	}
	expect(http.StatusOK)
	if err := unelide("token", "revoke", token).Run(); err != nil {
		t.Fatal(err)
	}
	expect(http.StatusUnauthorized)

	_ = serve.Process.Signal(syscall.SIGTERM)
	rest, _ := io.ReadAll(stderr)
	log := first + string(rest)
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || strings.Contains(line, token) {
			t.Errorf("got the line %s, want JSON without the token", line)
		}
	}
	if err := serve.Wait(); err != nil || strings.Count(log, `"msg":"request"`) != 2 {
		t.Errorf("serve ended with %v after %s, want success and a line for each request", err, log)
	}
}

func TestServeKnowsItsOwnAddress(t *testing.T) {
	l := httptest.NewUnstartedServer(nil).Listener
	defer l.Close()
	own := l.Addr().String()
	for host, want := range map[string]bool{own: true, "localhost" + own[strings.LastIndex(own, ":"):]: true, "localhost:1": false} {
		if got := isListener(&url.URL{Host: host}, l); got != want {
			t.Errorf("%s is the listener %s: got %t, want %t", host, own, got, want)
		}
	}
}
