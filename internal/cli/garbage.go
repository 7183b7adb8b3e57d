package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// boundGarbage keeps a large heap from doubling between collections, until ctx
// ends. Most of a busy proxy's heap is long-lived, so the room would be wasted.
// A small heap keeps Go's pace, and GOGC still has the last word.
func boundGarbage(ctx context.Context) {
	const (
		garbageBytes = 16 << 20
		leastPercent = 20
	)
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			metrics.Read(live)
			debug.SetGCPercent(min(100, max(leastPercent, int(100*garbageBytes/(1+live[0].Value.Uint64())))))
		}
	}
}
