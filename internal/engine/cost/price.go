package cost

import (
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
)

// Price is what a model charges for a million input tokens, in US dollars.
type Price struct{ Input, Cached float64 }

// PricesDate says how old the list prices are.
const PricesDate = "2026-08"

// listPrices are for the makers' own APIs, below any surcharge for a long prompt.
var listPrices = map[string]Price{
	"claude-fable-5-1": {10, 0.25}, "claude-fable-5": {10, 1},
	"claude-opus-5-5": {4, 0.2}, "claude-opus-5": {5, 0.5},
	"claude-opus-4-8": {5, 0.5}, "claude-opus-4-7": {5, 0.5}, "claude-opus-4-6": {5, 0.5}, "claude-opus-4-5": {5, 0.5},
	"claude-opus-4-1": {15, 1.5}, "claude-opus-4": {15, 1.5},
	"claude-sonnet-5": {2, 0.2}, "claude-sonnet-4-6": {3, 0.3}, "claude-sonnet-4-5": {3, 0.3}, "claude-sonnet-4": {3, 0.3},
	"claude-haiku-4-5": {1, 0.1},

	"gpt-5.6-sol": {5, 0.5}, "gpt-5.5": {5, 0.5}, "gpt-5.4": {2.5, 0.25}, "gpt-5.4-mini": {0.75, 0.075},
	"gpt-5.3": {1.75, 0.175}, "gpt-5.2": {1.75, 0.175}, "gpt-5.1": {1.25, 0.125}, "gpt-5": {1.25, 0.125}, "gpt-5-mini": {0.25, 0.025},

	"gemini-3.5-flash": {1.5, 0.15}, "gemini-3.1-pro": {2, 0.2}, "gemini-3-pro": {2, 0.2}, "gemini-3-flash": {0.5, 0.05},
	"gemini-2.5-pro": {1.25, 0.125}, "gemini-2.5-flash": {0.3, 0.03},
}

// decoration matches what gateways and releases add around a model's name without changing its price.
var decoration = textutil.Pattern(`^(.*/|([a-z-]+\.)?anthropic\.)|([-@](\d{8}|\d{4}-\d\d-\d\d|v\d:\d|latest|preview|codex|codex-max))+$`)

// PriceOf finds a model's price, first among the user's own. It never guesses from a similar name.
func PriceOf(model string, own map[string]Price) (Price, bool) {
	plain := decoration().ReplaceAllString(strings.ToLower(model), "")
	for _, name := range []string{model, plain} {
		if price, ok := own[name]; ok {
			return price, true
		}
	}
	price, ok := listPrices[plain]
	return price, ok
}

// Dollars gives what the input cost, and what the full history would have.
func (s Savings) Dollars(p Price) (sent, full float64) {
	// The costs count a cached token at the default share of the list price.
	of := func(cost float64, cached int) float64 {
		return (p.Input*(cost-DefaultPrices.CacheRead*float64(cached)) + p.Cached*float64(cached)) / 1e6
	}
	return of(s.Cost, s.CachedTokens), of(s.FullCost, s.FullCachedTokens)
}
