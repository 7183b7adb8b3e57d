package engine

import (
	"context"
	"sync"
)

// mostQueued bounds the writes that one session may have waiting.
const mostQueued = 64

// writeQueue runs one session's writes in order, off the path of its requests.
type writeQueue struct {
	slots chan struct{} // holds a value for each write that is not done

	mu   sync.Mutex
	tail chan struct{} // closed once the last write is done
}

func newWriteQueue() *writeQueue {
	q := &writeQueue{slots: make(chan struct{}, mostQueued), tail: make(chan struct{})}
	close(q.tail)
	return q
}

// add queues a write. If the queue is full it waits for room, until ctx ends.
func (q *writeQueue) add(ctx context.Context, write func()) error {
	select {
	case q.slots <- struct{}{}: // tried first, since a client that has left still gets its write
	default:
		select {
		case q.slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	done := make(chan struct{})
	q.mu.Lock()
	before := q.tail
	q.tail = done
	q.mu.Unlock()
	go func() {
		<-before
		write()
		<-q.slots
		close(done)
	}()
	return nil
}

// wait returns once the writes queued so far are done, or ctx ends.
func (q *writeQueue) wait(ctx context.Context) error {
	q.mu.Lock()
	tail := q.tail
	q.mu.Unlock()
	select {
	case <-tail:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
