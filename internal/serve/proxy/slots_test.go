package proxy_test

import (
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestStalledUploadsDoNotHoldUpOtherLargeRequests(t *testing.T) {
	r := newRig(t, "chat", false)
	a := r.agent("s")
	a.extra = `"user":"` + strings.Repeat("x", 300<<10) + `",`
	for range 2 * runtime.GOMAXPROCS(0) {
		body, upload := io.Pipe()
		defer upload.CloseWithError(io.ErrUnexpectedEOF)
		req := orFail(http.NewRequestWithContext(t.Context(), http.MethodPost, r.back.URL+a.path(), body))(t)
		req.ContentLength = 1 << 20
		go r.transport.RoundTrip(req)        //nolint:errcheck // It can only fail.
		orFail(upload.Write([]byte("{")))(t) // so it has had its slot
	}
	answered := make(chan int)
	go func() { answered <- a.try().status }()
	select {
	case status := <-answered:
		if status != http.StatusOK {
			t.Errorf("got status %d, want 200", status)
		}
	case <-time.After(8 * time.Second):
		t.Fatal("the request waited for the stalled ones")
	}
}
