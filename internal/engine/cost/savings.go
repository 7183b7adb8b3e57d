// Package cost is the one model of what requests cost under a prompt cache.
package cost

import "github.com/unelide/unelide/internal/transcript"

// What input tokens cost, over the list price.
const (
	cacheReadPrice  = 0.1
	cacheWritePrice = 1.25
)

// Savings compares requests with what the full history would have taken. The
// provider counts what was sent, and the rest is estimated in proportion.
type Savings struct {
	Requests, Folds, Recalls int
	Fallbacks                int
	Uncounted                int // requests for which the provider gave no usage

	SentTokens, CachedTokens, FullTokens int
	Cost, FullCost                       float64 // in tokens at the list price
}

// Add counts a request, given the one before it in its session.
func (s *Savings) Add(r, before transcript.Request) {
	terms, usage := r.Terms(), r.Usage
	s.Requests++
	if terms.Fallback {
		s.Fallbacks++
	}
	if usage.Input == 0 {
		s.Uncounted++
		usage.Input = r.ViewTokens
		if terms.Shadow {
			usage.Input = r.FullTokens
		}
	}
	sent, full := float64(usage.Input), float64(usage.Input)
	if terms.Shadow && r.FullTokens > 0 {
		sent *= float64(r.ViewTokens) / float64(r.FullTokens)
	} else if r.ViewTokens > 0 {
		full *= float64(r.FullTokens) / float64(r.ViewTokens)
	}

	// The request that was not sent would have missed the cache as much as the
	// one that was, except at a fold, which only the view pays for.
	missed := float64(max(0, usage.Input-usage.CacheRead))
	price := 1.0
	if missed > 0 {
		price += (cacheWritePrice - 1) * min(1, float64(usage.CacheWrite)/missed)
	}
	sentMissed, fullMissed := missed, missed
	folded := before.Window > 0 && r.Window != before.Window
	cached := usage.CacheRead > 0 || folded && before.Usage.CacheRead+before.Usage.CacheWrite > 0
	switch {
	case !cached:
		sentMissed, fullMissed = sent, full
	case folded && terms.Shadow:
		sentMissed = sent
	case folded && before.FullTokens > 0 && r.FullTokens > 0:
		fullMissed = full * max(0, 1-float64(before.FullTokens)/float64(r.FullTokens))
	}
	cost := func(tokens, missed float64) float64 {
		missed = min(missed, tokens)
		return price*missed + cacheReadPrice*(tokens-missed)
	}
	s.SentTokens += int(sent)
	s.CachedTokens += int(max(0, sent-sentMissed))
	s.FullTokens += int(full)
	s.Cost += cost(sent, sentMissed)
	s.FullCost += cost(full, fullMissed)
}

// Merge adds other to s.
func (s *Savings) Merge(other Savings) {
	s.Requests += other.Requests
	s.Folds += other.Folds
	s.Recalls += other.Recalls
	s.Fallbacks += other.Fallbacks
	s.Uncounted += other.Uncounted
	s.SentTokens += other.SentTokens
	s.CachedTokens += other.CachedTokens
	s.FullTokens += other.FullTokens
	s.Cost += other.Cost
	s.FullCost += other.FullCost
}
