package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

var errStalled = errors.New("the provider sent nothing")

// watch cancels a request when the provider has been silent for too long.
type watch struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	body    io.ReadCloser
}

func newWatch(ctx context.Context, timeout time.Duration) *watch {
	w := &watch{timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() { w.cancel(fmt.Errorf("%w for %s", errStalled, timeout)) })
	return w
}

// over watches the reads of body. The time between them is the reader's.
func (w *watch) over(body io.ReadCloser) io.ReadCloser {
	w.timer.Stop()
	w.body = body
	return w
}

func (w *watch) Read(p []byte) (int, error) {
	w.timer.Reset(w.timeout)
	n, err := w.body.Read(p)
	w.timer.Stop()
	return n, w.explain(err)
}

func (w *watch) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

// fail ends the watch on a request that got no answer.
func (w *watch) fail(err error) error {
	w.timer.Stop()
	defer w.cancel(nil)
	return w.explain(err)
}

func (w *watch) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(w.ctx); errors.Is(cause, errStalled) {
		return cause
	}
	return err
}

type readCloser struct {
	io.Reader
	io.Closer
}
