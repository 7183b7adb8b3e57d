package bench

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// BenchmarkMemory gives the peak size of a real serve process while 50 sessions
// of 2 MB all wait on the upstream, for so many rounds that each folds again. The
// allowance is the cache's size, twice the open bodies and 100 MB.
func BenchmarkMemory(b *testing.B) {
	const sessions, rounds, stride = 50, 25, 6
	const defaultCacheBytes, baseBytes = 256e6, 100e6
	unelide, history := testenv.Binary(b), corpusHistory(b, anthropic, 2<<20)
	for b.Loop() {
		upstream := benchServer(b, answerTogether(sessions))
		address, process := testenv.Serve(b, unelide, "--upstream", upstream, "--store", filepath.Join(b.TempDir(), "store.db"))
		var body []byte
		for round := range rounds {
			body = history.body(body, round*stride)
			var requests errgroup.Group
			for session := range sessions {
				requests.Go(func() error { return postAs(address, session, body) })
			}
			if err := requests.Wait(); err != nil {
				b.Fatal(err)
			}
		}
		peak := float64(testenv.PeakMemory(process.Process.Pid))
		if peak == 0 {
			b.Skip("needs /proc")
		}
		allowance := defaultCacheBytes + float64(2*sessions*len(body)) + baseBytes
		b.ReportMetric(peak/1e6, "peak-MB")
		b.ReportMetric(allowance/1e6, "allowed-MB")
		b.ReportMetric(peak/allowance, "peak/allowed")
	}
	b.ReportMetric(0, "ns/op")
}

// answerTogether is a slow upstream: it answers no request until n are waiting.
func answerTogether(n int) http.HandlerFunc {
	var mu sync.Mutex
	waiting, release := 0, make(chan struct{})
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		anthropic.drain(reply, r)

		mu.Lock()
		released := release
		waiting++
		if waiting == n {
			close(release)
			waiting, release = 0, make(chan struct{})
		}
		mu.Unlock()

		select {
		case <-released:
			maps.Copy(w.Header(), reply.Header())
			_, _ = reply.Body.WriteTo(w) // The client reports a broken reply.
		case <-time.After(2 * time.Minute):
			http.Error(w, "the other requests never came", http.StatusGatewayTimeout)
		}
	}
}

func postAs(address string, session int, body []byte) error {
	req, err := http.NewRequest(http.MethodPost, address+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("X-Session-Id", fmt.Sprint(session))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		return fmt.Errorf("got status %d, want 200", resp.StatusCode)
	}
	return err
}
