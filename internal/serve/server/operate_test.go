package server

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/serve/proxy"
)

func TestMetricsAndLogsCountWithoutContent(t *testing.T) {
	r := newRig(t, func(r *rig) { r.reply, r.config.Proxy.MaxBodyBytes, r.watched = recaller, 100_000, true })
	messages := `{"role":"user","content":"private opening"}`
	for i := range 30 {
		messages += fmt.Sprintf(`,{"role":"assistant","content":"%d %s"},{"role":"user","content":"go on"}`, i, strings.Repeat("private words ", 150))
	}
	for range 2 {
		r.do(r.dev, chatPath, `{"model":"m","messages":[`+messages+`]}`, proxy.SessionHeader, "checkout", "Authorization", "Bearer private-key")
	}
	r.say(r.dev, "checkout", `history_search {"query":"private"}`)
	r.want("a large body", r.say(r.dev, "checkout", strings.Repeat("private", 15_000)), http.StatusRequestEntityTooLarge)
	r.do("", "/private-path?private=query", "")
	r.do("", "/ui/search?q=private&token="+r.dev, "")
	r.awaitOpen(0)
	r.eventually("all are logged", func() bool { return strings.Count(r.logged(), `"msg":"request"`) == 6 })

	metrics := r.do("", r.metricsURL+"/metrics", "").body
	for _, series := range []string{
		`tokens_in_total [1-9]\d{4}`, `tokens_sent_total [1-9]\d{3}`, `tokens_cached_total [1-9]\d*`, `folds_total 1`, `recalls_total 1`, `fallbacks_total 0`,
		`refusals_total{reason="body"} 1`, `refusals_total{reason="token"} 1`, `refusals_total{reason="storage"} 0`,
		`added_latency_seconds_count 3`, `http_requests_total{route="proxy",status="200"} 3`, `open_requests 0`,
	} {
		if !regexp.MustCompile(`(?m)^unelide_` + series + `$`).MatchString(metrics) {
			t.Errorf("want %s, got:\n%s", series, metrics)
		}
	}
	if got := regexp.MustCompile(`private|checkout|"dev"|owner=|session=`).FindString(metrics); got != "" {
		t.Errorf("the metrics hold %s", got)
	}
	log := r.logged()
	if strings.Contains(log, "private") || strings.Contains(log, r.dev) || !strings.Contains(log, `"owner":"dev"`) || !strings.Contains(log, `"folds":1`) {
		t.Errorf("got %s, want owners and counts, and no content or token", log)
	}
}

func TestAnOwnerCannotReadTheTotalsOfAll(t *testing.T) {
	r := newRig(t, nil)
	r.want("without a token", r.do("", "/metrics", ""), http.StatusUnauthorized)
	got := r.do(r.dev, "/metrics", "")
	r.want("with one", got, http.StatusForbidden, "--metrics-listen")
	if strings.Contains(got.body, "unelide_") {
		t.Errorf("got %s, want no metric", got.body)
	}
}

func TestMetricsMoveToTheirOwnListener(t *testing.T) {
	r := newRig(t, func(r *rig) { r.watched = true })
	r.want("there", r.do("", r.metricsURL+"/metrics", ""), http.StatusOK, "unelide_folds_total")
	r.want("for an owner", r.do(r.dev, "/metrics", ""), http.StatusNotFound)
	for _, path := range []string{chatPath, "/ui/", "/mcp"} {
		r.want(path+" there", r.do(r.dev, r.metricsURL+path, ""), http.StatusNotFound)
	}
}

func TestShutdownLetsAStreamFinish(t *testing.T) {
	var release func()
	r := newRig(t, func(r *rig) { release, r.watched = r.holdStreams(), true })
	res := r.open(r.dev, chatPath, chat("hello", true), proxy.SessionHeader, "s")
	defer res.Body.Close()
	r.cancel()
	r.eventually("it is not ready", func() bool { return r.do("", r.metricsURL+"/readyz", "").status == http.StatusServiceUnavailable })
	release()
	if got, err := io.ReadAll(res.Body); err != nil || !strings.HasSuffix(string(got), "[DONE]\n\n") {
		t.Errorf("got %q, %v, want the whole stream", got, err)
	}
	r.wait()
	if got := must(r.engine.Store().Session(t.Context(), "dev", "s")).Events; got != 2 {
		t.Errorf("%d events are stored, want the question and its answer", got)
	}
}

func TestTheDrainDelayServesWhileNotReady(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.DrainDelay = 3 * time.Second })
	r.cancel()
	r.eventually("it is not ready", func() bool { return r.do("", "/readyz", "").status == http.StatusServiceUnavailable })
	r.want("a late request", r.say(r.dev, "s", "hello"), http.StatusOK)
}

func TestShutdownCutsOffAStreamThatOutlastsIt(t *testing.T) {
	r := newRig(t, func(r *rig) { _, r.config.DrainTimeout = r.holdStreams(), time.Millisecond })
	res := r.open(r.dev, chatPath, chat("hello", true))
	defer res.Body.Close()
	r.stop()
	if _, err := io.ReadAll(res.Body); err == nil || !strings.Contains(r.logged(), "cut off") {
		t.Errorf("got %v and the log %s, want a stream that visibly broke, and a warning", err, r.logged())
	}
}

func TestWithoutAuthTheToolsWantTheServersOwnToken(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Auth, r.config.ToolsToken = false, "made-up" })
	r.want("a request", r.say("", "s", "hello walrus"), http.StatusOK)
	search := func(token string) answer {
		return r.tool(token, "history_search", `{"query":"walrus"}`, `{"threadId":"s"}`)
	}
	r.want("no token", search(""), http.StatusUnauthorized, "--mcp-token")
	r.want("another token", search("guess"), http.StatusUnauthorized)
	r.want("its token", search("made-up"), http.StatusOK, "hello walrus")
}
