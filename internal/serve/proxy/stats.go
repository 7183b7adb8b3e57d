package proxy

import (
	"fmt"
	"math"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/text/textutil"
)

// Stats is what a transport has done.
type Stats struct {
	cost.Savings
	Shadow        bool
	LongestTokens int // of the longest history that a client has sent
}

// Stats gives the totals so far.
func (t *Transport) Stats() Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stats
}

func (t *Transport) count(s cost.Savings) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stats.Merge(s)
	t.stats.LongestTokens = max(t.stats.LongestTokens, s.FullTokens)
}

// String sums up on one line. Fewer tokens can still cost more, since a fold
// makes the provider cache the prompt again, so it gives both.
func (s Stats) String() string {
	sent, saved, lost := "sent", "saved", "lost"
	if s.Shadow {
		sent, saved, lost = "would have sent", "would have saved", "would have lost"
	}
	tokens := s.FullTokens - s.SentTokens
	if tokens < 0 {
		saved, tokens = lost, -tokens
	}
	line := fmt.Sprintf("%s, %s %s, %s %s", textutil.Count(s.Requests, "request"),
		sent, textutil.Count(s.SentTokens, "token"), saved, textutil.Number(tokens))
	if s.FullCost > 0 {
		percent, change := int(math.Round(100*(s.Cost/s.FullCost-1))), "more"
		if percent <= 0 {
			percent, change = -percent, "less"
		}
		line += fmt.Sprintf(" (input cost about %d%% %s)", percent, change)
	}
	line += ", " + textutil.Count(s.Folds, "fold") + ", " + textutil.Count(s.Recalls, "recall")
	if s.Fallbacks > 0 {
		line += ", " + textutil.Count(s.Fallbacks, "fallback")
	}
	if s.Uncounted > 0 {
		line += "; estimated for " + textutil.Count(s.Uncounted, "request") + " without usage"
	}
	return line
}
