package sqlite

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

// SQLite keeps no queue for its write lock. Writers poll for it, so an import that
// takes it again at once can pass them over for any number of batches. So a writer
// holds a shared lock on a file of ours while it waits, and a write that is not
// for one session, such as a batch, first lets those that hold it go ahead.

const (
	queueSuffix = "-queue"
	queuePoll   = 2 * time.Millisecond
	// longestDeference keeps a writer that was suspended in the queue from halting the others.
	longestDeference = 5 * time.Second
)

// queueOf gives the lock that all processes share, whichever link they came by.
func queueOf(path string) (*flock.Flock, error) {
	path, err := filepath.EvalSymlinks(path)
	return flock.New(path + queueSuffix), err
}

// beginInTurn starts a write on c. The queue only orders writers, so they go on without it if it fails.
func (s *database) beginInTurn(ctx context.Context, c *conn, lock sqlstore.Lock) error {
	if s.queue == nil {
		return c.beginWrite(lock)
	}
	await := func(try func(context.Context, time.Duration) (bool, error)) {
		ctx, cancel := context.WithTimeout(ctx, longestDeference)
		defer cancel()
		_, _ = try(ctx, queuePoll)
	}
	leave := func() { _ = s.queue.Unlock() }
	if lock.Session == "" {
		await(s.queue.TryLockContext)
		leave()
	}
	await(s.queue.TryRLockContext)
	defer leave()
	return c.beginWrite(lock)
}
