// Package eval replays transcripts request by request, and measures what each
// policy would have lost and cost. It needs no model and stores nothing.
// docs/evaluation.md defines the figures.
package eval

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/report/replay"
	"github.com/unelide/unelide/internal/transcript"
)

// Options are the terms of a replay.
type Options struct {
	Settings    plan.Settings // its mode is ignored
	FixedTokens int           // stands for the system prompt and tools
	cost.Prices

	// Calibrated replays a session as the viewer does; see [replay.History]. Recorded
	// usage then takes the place of FixedTokens, unless FixedGiven is set.
	Calibrated, FixedGiven bool

	Policies     []Policy // all if nil; Full is always measured
	SkipRecovery bool
	Progress     func(done int) // called for each session, one call at a time
}

// Defaults gives the terms of the published figures, which count four characters to a token.
func Defaults(budget int) Options {
	return Options{Settings: plan.Defaults(budget), FixedTokens: replay.UsualPrompt, Prices: cost.DefaultPrices}
}

// tally is what a policy's figures are made from.
type tally struct {
	misses, thread, threadKept, blind int
	tokens, cached, peak, over, folds int
	recovery                          recovered
	paged                             paged
}

func (t *tally) add(o tally) {
	t.misses += o.misses
	t.thread += o.thread
	t.threadKept += o.threadKept
	t.blind += o.blind
	t.tokens += o.tokens
	t.cached += o.cached
	t.peak = max(t.peak, o.peak)
	t.over += o.over
	t.folds += o.folds
	t.recovery.add(o.recovery)
	t.paged = paged{t.paged.blindEdits + o.paged.blindEdits, t.paged.tokens + o.paged.tokens, t.paged.cached + o.paged.cached}
}

// Run replays the sessions under each policy.
func Run(ctx context.Context, sessions []*Session, o Options) (*Report, error) {
	policies := Policies
	if o.Policies != nil {
		policies = append([]Policy{Full}, o.Policies...)
	}
	report := &Report{
		Budget: o.Settings.Budget, FixedTokens: o.FixedTokens, CacheRead: o.CacheRead, CacheWrite: o.CacheWrite,
		FourChars: !o.Calibrated, Sessions: make([]Trace, len(sessions)),
	}
	totals := make([]tally, len(policies))
	var (
		mu   sync.Mutex
		done int
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range sessions {
		group.Go(func() error {
			played := s.under(o)
			steps := played.steps()
			tallies, trace, err := played.measure(ctx, policies, o)
			mu.Lock()
			defer mu.Unlock()
			report.Sessions[i] = trace
			report.addSteps(steps)
			for k, t := range tallies {
				totals[k].add(t)
			}
			done++
			if o.Progress != nil && err == nil {
				o.Progress(done)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for k, policy := range policies {
		report.Policies = append(report.Policies, report.figures(policy, o.Prices, totals[k], totals[0]))
	}
	return report, nil
}

func (r *Report) addSteps(steps []step) {
	r.Requests += len(steps)
	for _, step := range steps {
		r.Literals += len(step.literals)
		r.Repeats += len(step.repeats)
		r.Edits += count(len(step.reused) > 0)
	}
}

func (s *Session) measure(ctx context.Context, policies []Policy, o Options) ([]tally, Trace, error) {
	trace := Trace{Name: s.Name, ToolCalls: s.ToolCalls, Tokens: map[Policy][]int{}}
	if s.history != nil {
		trace.Calibration = s.history.Calibration
	}
	tallies := make([]tally, len(policies))
	recovery := recoverer{session: s}
	defer recovery.close()
	for k, policy := range policies {
		if err := ctx.Err(); err != nil {
			return nil, trace, err
		}
		var last transcript.View
		tallies[k], trace.Tokens[policy], last = s.play(policy, o)
		tallies[k].paged = s.page(policy, o)
		if policy.HasRecall() && !o.SkipRecovery {
			var err error
			tallies[k].recovery, err = recovery.measure(ctx, last)
			if err != nil {
				return nil, trace, err
			}
		}
	}
	return tallies, trace, nil
}

// play compares each view with what the real agent did next.
func (s *Session) play(policy Policy, o Options) (t tally, sizes []int, last transcript.View) {
	var seen visibleText
	for n, request := range replay.Play(s.entries, s.requests, s.setup(policy, o)) {
		seen.replace(textsOf(request.View, s.texts))
		t.folds = request.Window - 1
		tokens, cached := policy.sends(request)
		t.send(tokens, cached, o.Settings.Budget)
		t.judge(s.steps()[n], &seen)
		sizes, last = append(sizes, tokens), request.View
	}
	return t, sizes, last
}

// send counts one request of that many tokens.
func (t *tally) send(tokens, cached, budget int) {
	t.add(tally{tokens: tokens, cached: cached, peak: tokens, over: count(tokens > budget)})
}

// judge counts what the real reply drew on and the view lacks.
func (t *tally) judge(step step, seen *visibleText) {
	for _, literal := range step.literals {
		t.misses += count(!seen.hasPieces(literal, 3))
	}
	t.thread += len(step.thread)
	for _, text := range step.thread {
		t.threadKept += count(seen.has(text))
	}
	for _, r := range step.repeats {
		t.blind += count(!seen.hasCall(r))
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// ratio gives part over all, or ifEmpty when there is nothing to measure.
func ratio(part, all int, ifEmpty float64) float64 {
	if all == 0 {
		return ifEmpty
	}
	return float64(part) / float64(all)
}

func (r *Report) figures(policy Policy, prices cost.Prices, t, full tally) Figures {
	price := func(t tally) float64 { return prices.Of(float64(t.tokens), float64(t.cached)) }
	f := Figures{
		Policy: policy, MissRate: ratio(t.misses, r.Literals, 0), ThreadKept: ratio(t.threadKept, t.thread, 1),
		Cost: 1, CachedShare: ratio(t.cached, t.tokens, 0), MeanTokens: t.tokens / max(1, r.Requests),
		SentTokens: t.tokens, CachedTokens: t.cached, PeakTokens: t.peak, OverBudget: t.over, Folds: t.folds, BlindRepeats: t.blind,
		BlindEdits: ratio(t.paged.blindEdits, r.Edits, 0), PagedCost: 1,
	}
	if all := prices.Of(float64(full.paged.tokens), float64(full.paged.cached)); all > 0 {
		f.PagedCost = prices.Of(float64(t.paged.tokens), float64(t.paged.cached)) / all
	}
	if price(full) > 0 {
		f.Cost = price(t) / price(full)
	}
	if got := t.recovery; got.results > 0 {
		f.Recovery = &Recovery{
			Results: got.results, ByRef: ratio(got.byRef, got.results, 1),
			Searchable: got.searchable, BySearch: ratio(got.bySearch, got.searchable, 1),
			Distinct: got.distinct, DistinctBySearch: ratio(got.distinctBySearch, got.distinct, 1),
		}
	}
	return f
}
