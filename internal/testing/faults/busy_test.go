//go:build linux

package faults_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// The eight are two imports, three proxies, and three commands at a time.
func TestEightProcessesShareAStoreDuringALargeImport(t *testing.T) {
	const (
		sessions, messages = 300, 100 // 60 MB
		mostWALBytes       = 64 << 20
	)
	r := onSQLite(t)
	large, small := r.transcripts(0, sessions, messages), r.transcripts(sessions, 1, messages)
	r.importAll(small, messages)
	var urls []string
	var agents []*agent
	for i := range 3 {
		url, _ := r.serve()
		urls, agents = append(urls, url), append(agents, r.agent(i))
	}

	importing, done := context.WithCancel(t.Context())
	var others sync.WaitGroup
	repeat := func(rest time.Duration, do func() error) {
		others.Go(func() {
			for more := true; more; more = pause(importing, rest) {
				if err := do(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	slowest := make([]time.Duration, len(agents))
	for i, a := range agents {
		repeat(100*time.Millisecond, func() error {
			start := time.Now()
			err := a.step(urls[i])
			slowest[i] = max(slowest[i], time.Since(start))
			return err
		})
	}
	for _, args := range [][]string{{"search", "build failed"}, {"export", "file300"}, {"compact", small[0], "--budget", "8000"}} {
		repeat(200*time.Millisecond, func() error {
			_, err := r.try(args...)
			return err
		})
	}
	var peak int64
	repeat(5*time.Millisecond, func() error {
		wal, err := os.Stat(r.store + "-wal")
		if err == nil {
			peak = max(peak, wal.Size())
		}
		return err
	})
	// Both imports are given the last files.
	var imports sync.WaitGroup
	start := time.Now()
	for _, paths := range [][]string{{filepath.Dir(large[0])}, large[sessions*9/10:]} {
		imports.Go(func() {
			if _, err := r.try(append([]string{"import"}, paths...)...); err != nil {
				t.Error(err)
			}
		})
	}
	imports.Wait()
	took := time.Since(start)
	done()
	others.Wait()

	t.Logf("in %v the write-ahead log reached %d MB, and the agents' slowest turns took %v", took, peak>>20, slowest)
	if peak > mostWALBytes {
		t.Errorf("the write-ahead log reached %d MB, want at most %d", peak>>20, mostWALBytes>>20)
	}
	for i, a := range agents {
		r.work(a, urls[i], 1) // On a slow machine, its last turn may have given up on the store.
	}
	r.wantStored(agents...)
	r.importAll(large, messages)
	r.run("check")
}
