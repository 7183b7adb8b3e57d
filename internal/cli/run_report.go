package cli

import (
	"net/http"
	"os/exec"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/unelide/unelide/internal/serve/launch"
	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/text/textutil"
)

// countingTransport counts the requests that may have been for a model, whatever became of them.
type countingTransport struct {
	http.RoundTripper
	posts atomic.Int64
}

func (t *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPost {
		t.posts.Add(1)
	}
	return t.RoundTripper.RoundTrip(r)
}

// smallWindowTokens is the context window of many models. A longer history may not fit one.
const smallWindowTokens = 200_000

// closeRun writes a run's last lines.
func (a *app) closeRun(client string, stats proxy.Stats, arrived int) {
	switch {
	case stats.Requests > 0:
		if stats.LongestTokens > smallWindowTokens && !stats.Shadow {
			a.notef("unelide: the history is about %s tokens, which may not fit the model without Unelide: "+
				"resume it under `unelide run`, or start afresh from `unelide handoff`", textutil.Number(stats.LongestTokens))
		}
		a.notef("unelide: %s", stats)
	case arrived > 0:
		a.notef("unelide: warning: %s came through the proxy, but none got a reply that it could count: "+
			"they were refused, or passed on unread", textutil.Count(arrived, "request"))
	default:
		a.notef("unelide: warning: no request came through the proxy; if %s called a model, it went there directly", client)
	}
}

// runDirectly starts the client of a run that failed before it could, and gives the exit code.
func (a *app) runDirectly(run *cobra.Command, cause error) int {
	argv := run.Flags().Args()
	a.notef("unelide: warning: starting %s without Unelide: %v", argv[0], cause)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	code, err := launch.Run(cmd)
	if err != nil {
		return a.fail(run, err)
	}
	return code
}
