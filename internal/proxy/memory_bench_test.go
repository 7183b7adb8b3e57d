package proxy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/unelide/unelide/internal/testenv"
)

// BenchmarkMemory gives the peak size of a real serve process while 50 sessions
// of 2 MB take turns, for long enough that each folds again.
func BenchmarkMemory(b *testing.B) {
	const sessions, rounds, stride = 50, 25, 6
	unelide, history := testenv.Binary(b), corpusHistory(b, 2<<20)
	upstream := benchServer(b, http.HandlerFunc(drain))
	for b.Loop() {
		address, process := testenv.Serve(b, unelide, "--upstream", upstream, "--store", filepath.Join(b.TempDir(), "store.db"))
		var body []byte
		for round := range rounds {
			body = history.body(body, round*stride)
			for session := range sessions {
				req := orFail(http.NewRequest(http.MethodPost, address+"/v1/messages", bytes.NewReader(body)))(b)
				req.Header.Set("X-Session-Id", fmt.Sprint(session))
				resp, err := http.DefaultClient.Do(req)
				if err != nil || resp.StatusCode != http.StatusOK {
					b.Fatalf("got %v and error %v, want status 200", resp, err)
				}
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
			}
		}
		b.ReportMetric(float64(testenv.PeakMemory(process.Process.Pid))/1e6, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}
