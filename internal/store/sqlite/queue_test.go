package sqlite

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/store/sqlstore"
)

// Each store has its own locks on the file, as a process has.
func TestAWriterIsNotPassedOverByBatchAfterBatch(t *testing.T) {
	const imports, workers, writes = 2, 3, 20
	path := tempPath(t)
	agent := open(t, path)
	importing, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var batches atomic.Int64
	begun := make(chan struct{})
	batch := func() {
		batches.Add(1)
		select {
		case begun <- struct{}{}:
		default:
		}
		time.Sleep(longWrite / 5)
	}
	for range imports {
		s := open(t, path)
		for range workers {
			running.Go(func() {
				for importing.Err() == nil {
					err := s.db.Write(importing, sqlstore.Lock{}, func(sqlstore.Conn) error {
						batch()
						return nil
					})
					if err != nil && importing.Err() == nil {
						t.Error(err)
					}
				}
			})
		}
	}
	var passed int64
	for range writes {
		<-begun
		before := batches.Load()
		must(t, agent.db.Write(t.Context(), sqlstore.Lock{Session: "s"}, func(sqlstore.Conn) error {
			passed += batches.Load() - before
			return nil
		}))
	}
	// A batch that was waiting already may go first.
	if passed > imports*writes {
		t.Errorf("%d batches went ahead of %d writes, want at most one of each import for each", passed, writes)
	}
}
