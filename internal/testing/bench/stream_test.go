package bench

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
)

// BenchmarkChunk times one streamed event from the upstream's write to the
// client's read, through our proxy and a plain one, taking turns.
func BenchmarkChunk(b *testing.B) {
	const (
		chunks  = 5_000
		opening = "event: message_start\ndata: {\"type\":\"message_start\",\"message\":{\"role\":\"assistant\",\"content\":[]}}\n\n" +
			"event: content_block_start\ndata: {\"type\":\"content_block_start\",\"index\":0,\"content_block\":{\"type\":\"text\",\"text\":\"\"}}\n\n"
		delta = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"a few words\"}}\n\n"
	)
	writers := make(chan http.ResponseWriter)
	upstream, err := url.Parse(benchServer(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, opening)
		w.(http.Flusher).Flush()
		writers <- w
		<-r.Context().Done()
	})))
	if err != nil {
		b.Fatal(err)
	}
	e, err := engine.Open(b.Context(), filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer e.Close()

	// open gives a function that times the next chunk.
	open := func(h http.Handler) func() time.Duration {
		resp, err := http.Post(benchServer(b, h)+"/v1/messages", "application/json", strings.NewReader(
			`{"model":"m","stream":true,"tools":[{"name":"shell"}],"messages":[{"role":"user","content":"Go."}]}`))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { resp.Body.Close() })
		w, body, got := <-writers, bufio.NewReader(resp.Body), make([]byte, len(delta))
		if _, err := body.Discard(len(opening)); err != nil {
			b.Fatal(err)
		}
		return func() time.Duration {
			start := time.Now()
			_, _ = io.WriteString(w, delta)
			w.(http.Flusher).Flush()
			if _, err := io.ReadFull(body, got); err != nil || string(got) != delta {
				b.Fatalf("got %q and error %v, want the chunk", got, err)
			}
			return time.Since(start)
		}
	}
	nextOurs := open(proxy.Handler(upstream, proxy.NewTransport(e, nil, proxy.Config{Settings: plan.Defaults(plan.DefaultBudget)}), nil))
	nextPlain := open(httputil.NewSingleHostReverseProxy(upstream))
	var ours, plain samples
	for b.Loop() {
		for range chunks {
			ours, plain = append(ours, nextOurs()), append(plain, nextPlain())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*ours.at(50), "median-µs")
	b.ReportMetric(ours.at(50)/plain.at(50), "median/plain")
}
