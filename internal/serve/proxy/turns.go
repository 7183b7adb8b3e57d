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
	longestWait    = 10 * time.Second      // then a request goes ahead without a turn
	slowUpload     = 50 * time.Millisecond // then its turn goes to another
)

// turns has a slot for each large request that is being read, planned or stored.
type turns chan struct{}

// take waits for a turn. done ends it, and may be called again.
func (t turns) take(ctx context.Context) (done func()) {
	select {
	case t <- struct{}{}:
		return sync.OnceFunc(func() { <-t })
	case <-time.After(longestWait):
	case <-ctx.Done():
	}
	return func() {}
}

// read is readBody, and leaves a large request with a turn.
func (t turns) read(req *http.Request, limit int64) (sent, plain []byte, done func(), err error) {
	done = func() {}
	if t == nil || req.ContentLength < largeBodyBytes || req.ContentLength > limit {
		sent, plain, err = readBody(req, limit)
		return sent, plain, done, err
	}
	done = t.take(req.Context())
	lapse := time.AfterFunc(slowUpload, done)
	if sent, plain, err = readBody(req, limit); !lapse.Stop() && err == nil {
		done = t.take(req.Context())
	}
	return sent, plain, done, err
}
