package plan

import (
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// A fold is dear because it breaks the provider's cache. Once that has lapsed
// the whole request is paid for anyway, so a well-filled view folds early.
const (
	lapsedShare    = 0.5  // of the room, from which a view is well filled
	leastEarlyGain = 0.15 // of the room, which an early fold must free to be worth what it omits
)

// Lapses gives [Call.CacheLapsed] for a request that follows the last after
// that long. It asks for the provider's lifetime only when the answer depends on it.
func (s Settings) Lapses(idle time.Duration, providers func() time.Duration) bool {
	if s.CacheLifetime != 0 {
		return s.CacheLifetime > 0 && idle > s.CacheLifetime
	}
	return idle > cost.CacheLifetime && idle > providers()
}

// foldEarly gives the draft after an early fold, or d as it is if that would free too little.
func (d *draft) foldEarly(records []transcript.Record, call Call) *draft {
	early := newDraft(d.path, records, d.Settings, call)
	early.dropCredit()
	early.shrink(causeLapsed)
	if d.total(d.shape)+d.foldTokens()-early.total(early.shape)-early.foldTokens() < share(early.room, leastEarlyGain) {
		return d
	}
	return early
}
