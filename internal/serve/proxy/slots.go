package proxy

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Reading or folding a large history takes several times its size in memory. In
// a burst, as after a restart, more at once than there are cores would only be
// slow together, so the rest wait in their sockets.
const (
	largeBodyBytes = 256 << 10
	longestWait    = 10 * time.Second      // then a request goes ahead without a slot
	slowUpload     = 50 * time.Millisecond // then its slot goes to another
)

// slots has one for each large request that is being read, planned or stored.
type slots chan struct{}

// take waits for a slot. done frees it, and may be called again.
func (s slots) take(ctx context.Context) (done func()) {
	select {
	case s <- struct{}{}:
		return sync.OnceFunc(func() { <-s })
	case <-time.After(longestWait):
	case <-ctx.Done():
	}
	return func() {}
}

// read is readBody, and leaves a large request with a slot.
func (s slots) read(req *http.Request, limit int64) (sent, plain []byte, done func(), err error) {
	done = func() {}
	if s == nil || req.ContentLength < largeBodyBytes || req.ContentLength > limit {
		sent, plain, err = readBody(req, limit)
		return sent, plain, done, err
	}
	done = s.take(req.Context())
	lapse := time.AfterFunc(slowUpload, done)
	sent, plain, err = readBody(req, limit)
	if !lapse.Stop() && err == nil {
		done = s.take(req.Context())
	}
	return sent, plain, done, err
}
