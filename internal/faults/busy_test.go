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
	for i, a := range agents {
		repeat(100*time.Millisecond, func() error { return a.step(urls[i]) })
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
	for _, paths := range [][]string{{filepath.Dir(large[0])}, large[sessions*9/10:]} {
		imports.Go(func() {
			if _, err := r.try(append([]string{"import"}, paths...)...); err != nil {
				t.Error(err)
			}
		})
	}
	imports.Wait()
	done()
	others.Wait()

	t.Logf("the write-ahead log reached %d MB, and an agent took %d turns", peak>>20, len(agents[0].results))
	if peak > mostWALBytes {
		t.Errorf("the write-ahead log reached %d MB, want at most %d", peak>>20, mostWALBytes>>20)
	}
	for _, url := range urls {
		m, err := scrape(url, "")
		must(t, err)
		if n := m["unelide_fallbacks_total"]; n > 0 {
			t.Errorf("a proxy fell back %v times, want it to get the store every time", n)
		}
	}
	r.wantStored(agents...)
	r.importAll(large, messages)
	r.run("check")
}
