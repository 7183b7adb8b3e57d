package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// BenchmarkMemory gives the peak size of a real serve process under 50 sessions
// of 2 MB, for long enough that each folds again.
func BenchmarkMemory(b *testing.B) {
	const sessions, rounds, stride = 50, 25, 6
	unelide, history := testenv.Binary(b), corpusHistory(b, 2<<20)
	upstream := benchServer(b, http.HandlerFunc(drain))
	for _, open := range []int{1, 4, sessions} {
		b.Run(fmt.Sprint(open, "-at-once"), func(b *testing.B) {
			for b.Loop() {
				address, process := testenv.Serve(b, unelide, "--upstream", upstream, "--store", filepath.Join(b.TempDir(), "store.db"))
				var body []byte
				for round := range rounds {
					body = history.body(body, round*stride)
					var requests errgroup.Group
					requests.SetLimit(open)
					for session := range sessions {
						requests.Go(func() error { return postAs(address, session, body) })
					}
					if err := requests.Wait(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(testenv.PeakMemory(process.Process.Pid))/1e6, "peak-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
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
