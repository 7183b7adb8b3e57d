package engine

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/unelide/unelide/internal/transcript"
)

const (
	mostCorrection  = 3
	leastCorrection = 0.65
	// No tokenizer counts less than this share of our estimate. Such usage is made
	// up, or leaves out the cached tokens.
	leastBelievable = 0.4
	// The next request's text is not the last one's, so a correction gets a margin.
	correctionMargin = 1.02
)

// account learns from the usage in a request's row, and queues the row. The
// terms hold the correction that its view was planned with.
func (c *Conversation) account(ctx context.Context, row transcript.Request, terms transcript.Terms, log *slog.Logger) {
	sent := row.ViewTokens
	if terms.Shadow {
		sent = row.FullTokens
	}
	if row.Usage.Prompt() > 0 && sent > 0 {
		terms.Correction = correction(row.Usage.Prompt(), float64(sent)/cmp.Or(terms.Correction, 1), terms.Budget)
	} else if terms.Correction <= 1 {
		terms.Correction = 0 // an estimate is lowered only for text that was counted
	}
	row.Settings = terms.Encode()
	c.update(func(p *past) {
		if p.loaded {
			p.noteOwn(row)
		}
	})
	c.later(ctx, log, func(ctx context.Context) error { return c.engine.store.AddRequest(ctx, c.owner, c.session, row) })
}

// correction gives the provider's count over our estimate. It is 0 for none.
// What a provider adds to every request would swell the ratio for a small one,
// so those count for less.
func correction(counted int, estimate float64, budget int) float64 {
	damping := max(0, float64(budget)/4-estimate) / 2
	ratio := (float64(counted) + damping) / (estimate + damping)
	if float64(counted) < leastBelievable*estimate || ratio <= 1 && ratio*correctionMargin >= 1 {
		return 0
	}
	return min(mostCorrection, max(leastCorrection, ratio*correctionMargin))
}
