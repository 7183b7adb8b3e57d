package cost

import "github.com/unelide/unelide/internal/transcript"

// Savings compares requests with what the full history would have taken. The
// provider counts what was sent, and the rest is estimated in proportion.
type Savings struct {
	Requests, Folds, Recalls int
	Fallbacks                int
	Uncounted                int // requests for which the provider gave no usage

	SentTokens, CachedTokens, FullTokens int
	Cost, FullCost                       float64 // in tokens at the list price
}

// InputTokens is the provider's count for a request, or ours where it gave none.
func InputTokens(r transcript.Request) int {
	switch {
	case r.Usage.Input > 0:
		return r.Usage.Input
	case r.Terms().Shadow:
		return r.FullTokens
	}
	return r.ViewTokens
}

// Add counts a real request, given the one before it in its session.
func (s *Savings) Add(r, before transcript.Request) {
	terms, usage := r.Terms(), r.Usage
	if terms.Fallback {
		s.Fallbacks++
	}
	if usage.Input == 0 {
		s.Uncounted++
		usage.Input = InputTokens(r)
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
	prices := Prices{CacheRead: DefaultPrices.CacheRead, CacheWrite: 1}
	if missed > 0 { // only the tokens that were written to the cache cost extra
		prices.CacheWrite += (DefaultPrices.CacheWrite - 1) * min(1, float64(usage.CacheWrite)/missed)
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
	s.count(prices, sent, max(0, sent-sentMissed), full, max(0, full-fullMissed))
}

// AddSimulated counts a request of a replay. Nothing needs estimating there:
// the full history only grows, so all of the last one is cached.
func (s *Savings) AddSimulated(r, before transcript.Request) {
	s.count(DefaultPrices, float64(r.Usage.Input), float64(r.Usage.CacheRead), float64(r.FullTokens), float64(before.FullTokens))
}

func (s *Savings) count(prices Prices, sent, sentCached, full, fullCached float64) {
	s.Requests++
	s.SentTokens += int(sent)
	s.CachedTokens += int(sentCached)
	s.FullTokens += int(full)
	s.Cost += prices.Of(sent, sentCached)
	s.FullCost += prices.Of(full, fullCached)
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
