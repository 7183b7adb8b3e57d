//go:build linux

package faults_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/serve/proxy"
	"github.com/unelide/unelide/internal/store/postgres"
	"github.com/unelide/unelide/internal/testing/testenv"
)

var (
	loadTime = flag.Duration("load-time", 10*time.Minute, "how long BenchmarkLoad sends requests")
	loadPace = flag.Duration("load-pace", 8*time.Second, "the mean time of a turn in BenchmarkLoad, half the model's and half the tool's")
)

const (
	loadSessions = 200
	loadOwners   = 20
	loadBudget   = 32_000
	loadTurns    = 60 // then a new conversation takes the place
	loadSamples  = 120

	// A shorter run is still filling the replicas' caches.
	settledAfter = 5 * time.Minute
	mostGrowth   = 1.25
)

// A load is the tally of a run.
type load struct {
	mu             sync.Mutex
	added          []time.Duration // each request's time, less the model's
	bytes          int
	folds, recalls int
	agents         []*agent
}

// BenchmarkLoad sends each request of 200 conversations to one of two replicas
// at random. It runs once, for -load-time.
func BenchmarkLoad(b *testing.B) {
	r := newRig(b, testenv.Postgres(b))
	r.budget = loadBudget
	var tokens []string
	for owner := range loadOwners {
		tokens = append(tokens, strings.TrimSpace(r.run("token", "create", "--owner", fmt.Sprint("owner", owner))))
	}
	var replicas [2]string
	for i := range replicas {
		replicas[i], _ = r.serve("--auth")
	}

	ctx, stop := context.WithTimeout(b.Context(), *loadTime)
	defer stop()
	var l load
	var running sync.WaitGroup
	for seat := range loadSessions {
		running.Go(func() {
			if err := l.converse(ctx, r, seat, tokens[seat%loadOwners], replicas); err != nil {
				b.Error(err)
				stop()
			}
		})
	}
	var samples [len(replicas)][]metrics
	for pause(ctx, *loadTime/loadSamples) {
		for i, url := range replicas {
			m, err := scrape(url, tokens[0])
			if err != nil {
				b.Error(err)
				stop()
			}
			samples[i] = append(samples[i], m)
		}
	}
	running.Wait()
	if b.Failed() {
		return
	}
	l.report(b)
	for i, s := range samples {
		reportReplica(b, i+1, s)
	}
	size, err := postgres.Size(b.Context(), r.store)
	must(b, err)
	b.Logf("%d conversations take %d MB in PostgreSQL", len(l.agents), size/1e6)
	r.wantStored(l.agents...)
	r.run("check")
}

// converse keeps one conversation going at all times.
func (l *load) converse(ctx context.Context, r *rig, seat int, token string, replicas [2]string) error {
	random := random(-1 - seat)
	about := func(mean time.Duration) time.Duration { return time.Duration(random.Int64N(int64(2 * mean))) }
	pause(ctx, about(*loadPace))
	for number := seat; ctx.Err() == nil; number += loadSessions {
		a := r.agent(number)
		a.owner, a.token, a.resultBytes, a.recallEvery = fmt.Sprint("owner", seat%loadOwners), token, 4000, 10
		if number == seat {
			// The first are resumed part-way, so that the mix of lengths is steady from the start.
			for range random.IntN(loadTurns) {
				a.advance()
			}
		}
		for len(a.results) < loadTurns && ctx.Err() == nil {
			a.thinking = about(*loadPace / 2)
			size, start := len(a.body()), time.Now()
			if err := a.step(replicas[random.IntN(len(replicas))]); err != nil {
				return err
			}
			took := time.Since(start) - a.thinking
			l.mu.Lock()
			l.added, l.bytes = append(l.added, took), l.bytes+size
			l.mu.Unlock()
			pause(ctx, about(*loadPace/2))
		}
		l.mu.Lock()
		l.agents, l.folds, l.recalls = append(l.agents, a), l.folds+a.folds, l.recalls+a.recalls
		l.mu.Unlock()
	}
	return nil
}

// pause reports whether ctx lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (l *load) report(b *testing.B) {
	n := len(l.added)
	if n == 0 {
		b.Fatal("no request was made: raise -load-time")
	}
	slices.Sort(l.added)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(n), "requests")
	b.ReportMetric(float64(l.bytes/n)/1e3, "kB/request")
	b.ReportMetric(float64(l.folds), "folds")
	b.ReportMetric(float64(l.recalls), "recalls")
	for _, percentile := range []int{50, 95, 99} {
		b.ReportMetric(l.added[n*percentile/100].Seconds()*1e3, fmt.Sprintf("p%d-ms", percentile))
	}
	b.ReportMetric(l.added[n-1].Seconds()*1e3, "max-ms")
}

// reportReplica compares the second quarter of a run with the last.
func reportReplica(b *testing.B, replica int, samples []metrics) {
	quarter := len(samples) / 4
	if quarter == 0 {
		b.Fatal("too few samples: raise -load-time")
	}
	var levels []string
	for _, gauge := range []struct {
		name, label string
		unit        float64
	}{
		{"process_resident_memory_bytes", "resident MB", 1e6}, {"go_memstats_heap_alloc_bytes", "heap MB", 1e6}, {"go_goroutines", "goroutines", 1},
	} {
		early, late := median(samples[quarter:2*quarter], gauge.name)/gauge.unit, median(samples[3*quarter:], gauge.name)/gauge.unit
		levels = append(levels, fmt.Sprintf("%s %.0f then %.0f", gauge.label, early, late))
		if early == 0 || *loadTime >= settledAfter && late > mostGrowth*early {
			b.Errorf("replica %d: %s went from %.0f to %.0f, want it flat", replica, gauge.label, early, late)
		}
	}
	last := samples[len(samples)-1]
	if n, ok := last["unelide_fallbacks_total"]; !ok || n > 0 {
		b.Errorf("replica %d: got %v fallbacks (reported: %t), want none", replica, n, ok)
	}
	requests := last["unelide_added_latency_seconds_count"]
	b.Logf("replica %d: %s; for each request, %.1f ms added and %.1f ms of CPU", replica, strings.Join(levels, ", "),
		1e3*last["unelide_added_latency_seconds_sum"]/requests, 1e3*last["process_cpu_seconds_total"]/requests)
}

type metrics map[string]float64

func median(samples []metrics, name string) float64 {
	var values []float64
	for _, m := range samples {
		values = append(values, m[name])
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func scrape(url, token string) (metrics, error) {
	req, err := http.NewRequest(http.MethodGet, url+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set(proxy.TokenHeader, token)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/metrics answered %s", resp.Status)
	}
	text, err := io.ReadAll(resp.Body)
	m := metrics{}
	for line := range strings.Lines(string(text)) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(rest, 64); err == nil {
			m[name] = value
		}
	}
	return m, err
}
