package engine

import "sync"

// backlog runs writes in order, off the path of any request.
type backlog struct {
	mu   sync.Mutex
	tail chan struct{} // closed once the last job is done
}

func (b *backlog) add(job func()) {
	done := make(chan struct{})
	b.mu.Lock()
	before := b.tail
	b.tail = done
	b.mu.Unlock()
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		job()
	}()
}

func (b *backlog) wait() {
	b.mu.Lock()
	tail := b.tail
	b.mu.Unlock()
	if tail != nil {
		<-tail
	}
}
