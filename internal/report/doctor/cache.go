package doctor

import (
	"slices"
	"time"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/transcript"
)

// Cache is how the provider's prompt cache fared, by the provider's own count.
type Cache struct {
	Requests     int     `json:"requests"`
	InputTokens  int     `json:"input_tokens"`
	CachedTokens int     `json:"cached_tokens"`
	Share        float64 `json:"cached_share"` // from 0 to 1
	Breaks       []Break `json:"breaks"`
}

// Break is a request that could not reuse the one before it.
type Break struct {
	Request int       `json:"request"` // counted from 1, among those that went through us
	Cause   Cause     `json:"cause"`
	Tokens  int       `json:"tokens"` // that were paid for again
	Time    time.Time `json:"time,omitzero"`
}

// Cause says what broke the cache.
type Cause string

// The causes.
const (
	ModelChanged  Cause = "model changed"
	ToolsChanged  Cause = "tools changed"
	PromptChanged Cause = "prompt changed"
	Compacted     Cause = "client compacted"
	Rewound       Cause = "rewind"
	Rewritten     Cause = "client rewrote"
	Folded        Cause = "fold"
	Idle          Cause = "idle"
	Unexplained   Cause = "unexplained"
)

func newCache(rows []transcript.Request, log tree) *Cache {
	c := &Cache{Requests: len(rows), Breaks: []Break{}}
	for i, row := range rows {
		c.InputTokens += row.Usage.Input
		c.CachedTokens += row.Usage.CacheRead
		if i == 0 {
			continue
		}
		before := rows[i-1]
		shared := min(cost.InputTokens(before), cost.InputTokens(row))
		lost, cause := shared-row.Usage.CacheRead, log.cause(before, row)
		// Providers cache in blocks and up to a mark, so a little is always missed.
		held := row.Usage.CacheRead > 0 && lost <= shared/10
		dropped := row.Usage.Input > 0 && row.Usage.CacheRead < (before.Usage.CacheRead+before.Usage.CacheWrite)/2
		if !held && (cause != Unexplained || dropped) {
			c.Breaks = append(c.Breaks, Break{Request: i + 1, Cause: cause, Tokens: max(0, lost), Time: row.Time.UTC()})
		}
	}
	if c.InputTokens > 0 {
		c.Share = float64(c.CachedTokens) / float64(c.InputTokens)
	}
	return c
}

// Tally sums the breaks of one cause.
type Tally struct {
	Cause    Cause
	Requests []int
	Tokens   int
}

// Tallies groups the breaks by cause, the costliest first.
func (c *Cache) Tallies() []Tally {
	var tallies []Tally
	for _, b := range c.Breaks {
		i := slices.IndexFunc(tallies, func(t Tally) bool { return t.Cause == b.Cause })
		if i < 0 {
			i, tallies = len(tallies), append(tallies, Tally{Cause: b.Cause})
		}
		tallies[i].Requests = append(tallies[i].Requests, b.Request)
		tallies[i].Tokens += b.Tokens
	}
	slices.SortStableFunc(tallies, func(a, b Tally) int { return b.Tokens - a.Tokens })
	return tallies
}

// tree is the shape of a session's log.
type tree map[transcript.ID]node

type node struct {
	parent  transcript.ID
	depth   int
	summary transcript.ID // the client's latest compaction on the way here
}

func newTree(entries []*transcript.Entry) tree {
	t := make(tree, len(entries))
	for _, e := range entries { // parents are stored first
		n := node{parent: e.Parent, depth: t[e.Parent].depth + 1, summary: t[e.Parent].summary}
		if compacts(e) {
			n.summary = e.ID
		}
		t[e.ID] = n
	}
	return t
}

func (t tree) extends(leaf, earlier transcript.ID) bool {
	for steps := t[leaf].depth - t[earlier].depth; steps > 0; steps-- {
		leaf = t[leaf].parent
	}
	return leaf == earlier
}

// cause names the difference that comes earliest in the prompt.
func (t tree) cause(before, row transcript.Request) Cause {
	switch summary := t[row.Leaf].summary; {
	case row.Model != before.Model || row.API != before.API:
		return ModelChanged
	case !summary.IsZero() && summary != t[before.Leaf].summary: // a compaction may change the prompt and tools too
		return Compacted
	case row.Tools != before.Tools:
		return ToolsChanged
	case row.Prompt != before.Prompt:
		return PromptChanged
	case !t.extends(row.Leaf, before.Leaf):
		return Rewound
	case row.Window != before.Window && !row.Terms().Shadow:
		return Folded
	case row.Terms().Rewrite != nil:
		return Rewritten
	case row.Time.Sub(before.Time) > cost.CacheLifetime:
		return Idle
	}
	return Unexplained
}

// compactions counts the summaries that a client brought in while its requests
// went through us. A summary that the first request already held is not counted.
func (t tree) compactions(rows []transcript.Request) int {
	seen := map[transcript.ID]bool{{}: true, t[rows[0].Leaf].summary: true}
	before := len(seen)
	for _, row := range rows {
		seen[t[row.Leaf].summary] = true
	}
	return len(seen) - before
}
