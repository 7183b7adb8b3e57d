package plan

import (
	"slices"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// A Moment says how well a request suits a fold that could still wait.
type Moment int

// The moments.
const (
	MidTask    Moment = iota
	AfterTask         // the turns of a finished task would be paid for in every request of the next
	AfterLapse        // the provider's cache is gone, so the whole request is paid for anyway
)

const (
	lapsedShare    = 0.5  // of the room, from which a view folds after a lapse
	taskShare      = 0.55 // and after a task, which is more since that fold breaks the cache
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

// earlyCause says why a view that fits should fold now, or "".
func (d *draft) earlyCause() string {
	filled := func(when Moment) bool {
		return !d.fits(d.shape, d.foldTokens()+d.room-d.Policy.FoldAt(d.room, when))
	}
	switch {
	case d.Mode == Notes: // the agent must be reminded before a fold
	case d.CacheLapsed && filled(AfterLapse):
		return causeLapsed
	// A conversation that has never folded may end without needing to.
	case d.fold != nil && d.CacheLifetime != Off && d.path.taskEnded() && filled(AfterTask):
		return causeTaskEnded
	}
	return ""
}

// taskEnded reports whether the user has just replied to an answer that ended a run of calls.
func (p *Path) taskEnded() bool {
	n := len(p.replies)
	if n < 2 || p.request < p.lastReply {
		return false
	}
	calls := func(e *transcript.Entry) bool { return has(e, transcript.Call) }
	work, answer := p.entries[p.replies[n-2]:p.replies[n-1]], p.entries[p.replies[n-1]:]
	return slices.ContainsFunc(work, calls) && !slices.ContainsFunc(answer, calls)
}

// foldEarly gives the draft after an early fold, or d as it is if that would free too little.
func (d *draft) foldEarly(records []transcript.Record, call Call, cause string) *draft {
	early := newDraft(d.path, records, d.Settings, call)
	early.dropCredit()
	early.shrink(cause)
	if d.total(d.shape)+d.foldTokens()-early.total(early.shape)-early.foldTokens() < share(early.room, leastEarlyGain) {
		return d
	}
	return early
}
