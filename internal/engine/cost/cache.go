// Package cost is the one model of what requests cost under a prompt cache.
package cost

import (
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// CacheLifetime is the shortest time for which providers keep an unused prompt.
const CacheLifetime = 5 * time.Minute

// Prices are those of cached and other input tokens, over the list price.
type Prices struct{ CacheRead, CacheWrite float64 }

// DefaultPrices are the prices behind every figure that names no others.
var DefaultPrices = Prices{CacheRead: 0.1, CacheWrite: 1.25}

// Of gives the cost of input tokens, some of them cached, in tokens at the list price.
func (p Prices) Of(tokens, cached float64) float64 {
	return p.CacheRead*cached + p.CacheWrite*(tokens-cached)
}

// Message is one part of a prompt. Equal values stand for the same bytes.
type Message struct {
	Entry  transcript.ID // zero for text that is in no log
	Text   string        // what is sent beside the entry, or in place of part of it
	Tokens int
}

// Cache stands in for a provider's prompt cache, where no usage was recorded.
// It holds the last prompt and never lapses.
type Cache struct {
	held   []Message
	tokens int // of held
}

// Send gives the tokens of the leading messages that the last prompt had too.
// It keeps prompt, which the caller must not change.
func (c *Cache) Send(prompt []Message) (cached int) {
	shared := 0
	for ; shared < min(len(prompt), len(c.held)) && prompt[shared] == c.held[shared]; shared++ {
		cached += prompt[shared].Tokens
	}
	c.held, c.tokens = prompt[:shared:shared], cached
	return c.Extend(prompt[shared:])
}

// Extend is Send for the last prompt with more messages after it.
func (c *Cache) Extend(more []Message) (cached int) {
	cached, c.held = c.tokens, append(c.held, more...)
	for _, m := range more {
		c.tokens += m.Tokens
	}
	return cached
}
