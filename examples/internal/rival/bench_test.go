//go:build unix

package rival

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/eval"
	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/testing/testenv"
	"github.com/unelide/unelide/internal/text/tokens"
)

// eino counts its whole view for each request and the planner counts a message
// once, so the price of counting decides the ratio. No one counter is fair.
var counters = []struct {
	name  string
	count func(string) int
}{
	{"estimate", tokens.Estimate},                             // our default
	{"chars", eval.FourChars.Text},                            // that of the published figures
	{"bytes", func(s string) int { return (len(s) + 3) / 4 }}, // eino's default rule, without the copy that it makes
}

func BenchmarkReduce(b *testing.B) {
	const rounds = 3
	var sessions []*eval.Session
	requests := 0.0
	for _, unit := range source.Gather(testenv.LongSessions(b)) {
		for read, err := range unit.Read() {
			if err != nil {
				b.Fatal(err)
			}
			s := eval.NewSession(unit.Path, read)
			sessions, requests = append(sessions, s), requests+float64(len(s.Requests()))
		}
	}
	for _, budget := range []int{44_000, plan.DefaultBudget} {
		for _, c := range counters {
			b.Run(fmt.Sprintf("budget=%d/counter=%s", budget, c.name), func(b *testing.B) {
				terms := eval.Defaults(budget)
				var ours, theirs []time.Duration
				for b.Loop() {
					for range rounds {
						ours = append(ours, timeReducing(b, planner, sessions, terms, c.count))
						theirs = append(theirs, timeReducing(b, eino, sessions, terms, c.count))
					}
				}
				report := func(name string, start side, took time.Duration) {
					figures := score(b, start, sessions, terms, c.count)
					b.ReportMetric(float64(took.Microseconds())/requests, name+"-µs/request")
					b.ReportMetric(100*figures.MissRate, name+"-miss-%")
					b.ReportMetric(figures.Cost, name+"-cost")
					b.ReportMetric(100*float64(figures.OverBudget)/requests, name+"-over-%")
				}
				report("unelide", planner, median(ours))
				report("eino", eino, median(theirs))
				b.ReportMetric(float64(median(ours))/float64(median(theirs)), "x-eino")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// timeReducing gives the processor time for all the sessions, which unlike the
// clock includes the collector's share and leaves out other programs.
func timeReducing(b *testing.B, start side, sessions []*eval.Session, terms eval.Options, count func(string) int) time.Duration {
	reducers, requests := make([]reducer, len(sessions)), make([]int, len(sessions))
	for i, s := range sessions {
		reducers[i], requests[i] = start(b, s, terms, count), len(s.Requests())
	}
	runtime.GC()
	before := processorTime(b)
	for i, r := range reducers {
		for request := range requests[i] {
			r.reduce(request)
		}
		reducers[i] = nil
	}
	return processorTime(b) - before
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
