package cost

import "github.com/unelide/unelide/internal/transcript"

// Savings compares requests with what the full history would have taken. The
// provider counts what was sent, and the rest is estimated in proportion.
type Savings struct {
	Requests, Folds, Recalls int
	Fallbacks                int
	Uncounted                int // requests for which the provider gave no usage

	SentTokens, CachedTokens     int
	FullTokens, FullCachedTokens int
	Cost, FullCost               float64 // in tokens at the list price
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

	missed := float64(max(0, usage.Input-usage.CacheRead))
	prices := Prices{CacheRead: DefaultPrices.CacheRead, CacheWrite: 1}
	if missed > 0 { // only the tokens that were written to the cache cost extra
		prices.CacheWrite += (DefaultPrices.CacheWrite - 1) * min(1, float64(usage.CacheWrite)/missed)
	}
	// By default the request that was not sent finds as much in the cache as the one that was.
	read := float64(usage.CacheRead)
	sentCached, fullCached := min(sent, read), min(full, read)
	folded := before.Window > 0 && r.Window != before.Window
	held := read > 0 && read >= heldShare*float64(min(usage.Input, InputTokens(before)))-cacheStepTokens
	warm := read > 0 || !terms.News.Lapsed && before.Usage.CacheRead+before.Usage.CacheWrite > 0
	switch {
	case terms.Shadow && folded:
		sentCached = 0
	case terms.Shadow && held:
		sentCached = max(0, sent-missed)
	case terms.Shadow, r.FullTokens == 0:
	case held, warm && !folded && terms.Rewrite != nil:
		fullCached = max(0, full-max(missed, full*newShare(r, before, terms.News)))
	case warm && folded: // only the view pays for a fold
		fullCached = full * (1 - newShare(r, before, terms.News))
	}
	s.count(prices, sent, sentCached, full, fullCached)

	const outputPrice = 5 // over that of input, for most models
	s.SentTokens += terms.Summary.Input
	s.Cost += float64(terms.Summary.Input + outputPrice*terms.Summary.Output)
}

// Providers cache in steps and up to a mark, so a cache that holds still misses a little.
const (
	heldShare       = 0.9
	cacheStepTokens = 128
)

// newShare is the part of the full history that a warm cache would not have had.
func newShare(r, before transcript.Request, news transcript.News) float64 {
	tokens := news.Tokens
	if tokens == 0 && before.FullTokens > 0 { // the rows of older releases
		tokens = max(0, r.FullTokens-before.FullTokens)
	}
	return min(1, float64(tokens)/float64(r.FullTokens))
}

// AddSimulated counts a request of a replay, which knows how much of the full history was cached.
func (s *Savings) AddSimulated(r transcript.Request, fullCached int) {
	s.count(DefaultPrices, float64(r.Usage.Input), float64(r.Usage.CacheRead), float64(r.FullTokens), float64(fullCached))
}

func (s *Savings) count(prices Prices, sent, sentCached, full, fullCached float64) {
	s.Requests++
	s.SentTokens += int(sent)
	s.CachedTokens += int(sentCached)
	s.FullTokens += int(full)
	s.FullCachedTokens += int(fullCached)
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
	s.FullCachedTokens += other.FullCachedTokens
	s.Cost += other.Cost
	s.FullCost += other.FullCost
}
