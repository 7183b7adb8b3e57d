package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/plan"
)

func TestUIAnswersOnlyItsOwnURLAndStopsCleanly(t *testing.T) {
	printed, stdout := io.Pipe()
	a := &app{stdout: stdout, stderr: io.Discard}
	a.config.Store, a.config.Plan = filepath.Join(t.TempDir(), "store.db"), plan.Defaults(plan.DefaultBudget)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() {
		done <- a.ui(ctx, "127.0.0.1:0")
		stdout.Close()
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(<-done)
	}
	url := strings.TrimSpace(line)
	bare, _, _ := strings.Cut(url, "?")
	for _, c := range []struct {
		url, host string
		want      int
	}{
		{url, "", http.StatusOK},
		{bare, "", http.StatusUnauthorized},
		{url + "X", "", http.StatusUnauthorized},
		{url, "elsewhere.invalid", http.StatusForbidden},
	} {
		r, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
		r.Host = c.host
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s with Host %q: status %d, want %d", c.url, c.host, response.StatusCode, c.want)
		}
	}
	stop()
	if err := <-done; err != nil {
		t.Errorf("stopping gave %v, want no error", err)
	}
}
