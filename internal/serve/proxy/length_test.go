package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

func withMaxBody(bytes int64) option {
	return func(c *proxy.Config, _ *fake.Config) { c.MaxBodyBytes = bytes }
}

func TestACodingAgentIsToldToCompactWellBeforeTheLimit(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		for agent, told := range map[string]bool{"codex_cli_rs/1": true, "my-own-agent/1": false} {
			a := r.agent(agent)
			a.header.Set("User-Agent", agent)
			a.will(says("Early."))
			if got := a.fork().ask().input; got > rigBudget {
				t.Errorf("%s: a short history was reported as %d tokens", agent, got)
			}
			if got := a.work(5).ask().input; got > 1_000_000 != told {
				t.Errorf("%s: a history past half of the limit was reported as %d tokens", agent, got)
			}
		}
		r.wantClean()
		if sent := r.transport.Stats().SentTokens; sent > 100_000 {
			t.Errorf("our own count is %d tokens, want the true one", sent)
		}
	}, withMaxBody(20_000))
}

func TestARefusalForSizeReachesAClientThatSendsFirst(t *testing.T) {
	const size = 32 << 20
	r := newRig(t, "chat", false, withMaxBody(1_000))
	conn := orFail(net.Dial("tcp", r.front.Listener.Addr().String()))(t)
	defer conn.Close()
	if _, err := fmt.Fprintf(conn, "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat(" ", size)); err != nil {
		t.Fatal(err)
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	r.wantIn("the refusal", string(orFail(io.ReadAll(resp.Body))(t)), "--max-body")
}

func TestAPasteLargerThanTheBudgetIsSpilled(t *testing.T) {
	paste := func(lines int) string {
		return strings.Repeat("a line of a log that was pasted\n", lines) + "the middle\n" + strings.Repeat("and more of the same\n", lines)
	}
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(1).say(paste(1_000)).work(1)
		r.wantIn("the view of the newest message", r.last().Request.Text(), "the middle")
		a.say("Go on.").work(1)
		r.wantNotIn("the view after it", r.last().Request.Text(), "the middle")

		if !r.streamed {
			a = r.agent("vast")
			a.messages = nil
			a.say(paste(20_000)).work(2)
			r.wantIn("the view", r.last().Request.Text(), "[spilled: ")
			r.wantNotIn("the view", r.last().Request.Text(), "the middle")
		}
		if refused := r.provider.Rejections(); len(refused) > 0 {
			t.Error(refused)
		}
	})
}

func TestArgumentsLargerThanTheBudgetAreSpilled(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		a := r.agent("s").work(1)
		a.will(calls("", fake.Call{Name: "shell", Arguments: `{"command":` + quoted(strings.Repeat("echo one more line\n", 3_000)) + `}`}))
		a.work(2)
		if got := r.last().Usage.Prompt; got > rigBudget {
			t.Errorf("the view has %d tokens, want at most %d", got, rigBudget)
		}
		r.wantClean()
	})
}

func TestAHistoryThatNoModelCouldTakeIsNotForwarded(t *testing.T) {
	t.Parallel()
	r := newRig(t, "chat", false)
	a := r.agent("s")
	for range 16 {
		a.say(strings.Repeat("a b c d e f g h i j ", 30_000))
	}
	r.full.Store(true)
	if got := a.try(); got.status != http.StatusServiceUnavailable || len(r.provider.Log()) > 0 {
		t.Errorf("got status %d and %d requests upstream, want 503 and none", got.status, len(r.provider.Log()))
	}
}
