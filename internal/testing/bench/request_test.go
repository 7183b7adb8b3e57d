package bench

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/engine"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/serve/proxy"
)

// timedRequests is how many requests one run times, each an iteration longer
// than the last. It is enough for a p99 and for several folds.
const timedRequests = 300

// BenchmarkRequest sends a growing history through our proxy, a plain one, and a
// plain one that makes a small synced write, taking turns.
func BenchmarkRequest(b *testing.B) {
	for _, d := range dialects {
		b.Run("2MB/"+d.name, func(b *testing.B) { timeRequests(b, d, 2<<20) })
	}
	b.Run("20MB/anthropic", func(b *testing.B) { timeRequests(b, anthropic, 20<<20) })
}

func timeRequests(b *testing.B, d dialect, size int) {
	history := corpusHistory(b, d, size)
	var all timings
	for b.Loop() {
		all.run(b, d, history)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*history.distinct, "%distinct")
	b.ReportMetric(float64(all.folds)/float64(b.N), "folds")
	b.ReportMetric(all.ours.at(50), "median-ms")
	b.ReportMetric(all.plain.at(50), "plain-ms")
	b.ReportMetric(all.deferred.at(50), "deferred-ms")
	b.ReportMetric(all.ours.at(50)/all.plain.at(50), "median/plain")
	b.ReportMetric(all.ours.at(99)/all.plain.at(99), "p99/plain")
	b.ReportMetric(all.ours.at(50)/all.synced.at(50), "median/synced")
	b.ReportMetric(all.ours.at(99)/all.synced.at(99), "p99/synced")
}

type samples []time.Duration

// at gives a percentile in milliseconds.
func (s samples) at(percent int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)-1)*percent/100].Seconds() * 1000
}

func (s samples) total() (sum time.Duration) {
	for _, took := range s {
		sum += took
	}
	return sum
}

type timings struct {
	ours, plain, synced samples
	deferred            samples // our writes that go on after the client has its reply
	folds               int
}

func (all *timings) run(b *testing.B, d dialect, history growingHistory) {
	upstream, err := url.Parse(benchServer(b, http.HandlerFunc(d.drain)))
	if err != nil {
		b.Fatal(err)
	}
	e, err := engine.Open(b.Context(), filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer e.Close()
	transport := proxy.NewTransport(e, nil, proxy.Config{Settings: plan.Defaults(plan.DefaultBudget)})
	ours := benchServer(b, proxy.Handler(upstream, transport, nil)) + d.path
	plain := benchServer(b, httputil.NewSingleHostReverseProxy(upstream)) + d.path
	synced := benchServer(b, afterSyncedWrite(b, httputil.NewSingleHostReverseProxy(upstream))) + d.path

	var body []byte
	turns := []func(){
		func() { all.plain = append(all.plain, timePost(b, plain, body)) },
		func() { all.synced = append(all.synced, timePost(b, synced, body)) },
		func() {
			all.ours = append(all.ours, timePost(b, ours, body))
			start := time.Now()
			e.Flush() // or it would slow the baseline that comes next
			all.deferred = append(all.deferred, time.Since(start))
		},
	}

	// The first request opens the connections and stores the history so far.
	body = history.body(body, 0)
	for _, address := range []string{plain, synced, ours} {
		timePost(b, address, body)
	}
	e.Flush()
	before := transport.Stats().Folds
	for n := 1; n <= timedRequests; n++ {
		body = history.body(body, n)
		for i := range turns {
			turns[(n+i)%len(turns)]()
		}
	}
	folds := transport.Stats().Folds - before
	if folds == 0 {
		b.Fatal("got no fold, want the timed requests to include some")
	}
	all.folds += folds
}

func benchServer(b *testing.B, h http.Handler) string {
	server := httptest.NewServer(h)
	b.Cleanup(server.Close)
	return server.URL
}

func afterSyncedWrite(b *testing.B, next http.Handler) http.Handler {
	file, err := os.Create(filepath.Join(b.TempDir(), "log"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { file.Close() })
	page := make([]byte, 4096)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := file.Write(page); err != nil || file.Sync() != nil {
			http.Error(w, "the write failed", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func timePost(b *testing.B, address string, body []byte) time.Duration {
	start := time.Now()
	resp, err := http.Post(address, "application/json", bytes.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusOK {
		b.Fatalf("got status %d and error %v, want 200 and none", resp.StatusCode, err)
	}
	return time.Since(start)
}
