package plan

import "github.com/unelide/unelide/internal/transcript"

// Resend says that the client now sends entry i with these events, one for each
// of its own, or with nil that it no longer sends the entry. Views then count
// what is sent, and leave alone the events that the client has changed. The
// index is still written from the originals.
func (p *Path) Resend(i int, events []transcript.Event) {
	originals, n := p.entries[i].Events, &p.nodes[i]
	p.tokens -= n.total()
	n.tokens, n.rewritten = make([]int, len(originals)), make([]bool, len(originals))
	for j := range originals {
		n.rewritten[j] = events == nil || events[j].Text != originals[j].Text
		if events != nil {
			n.tokens[j] = p.counter.event(&originals[j], events[j].Text) + events[j].OpaqueTokens
		}
	}
	p.tokens += n.total()
}

// TokensFrom estimates the entries from position i on, as the client sends them.
func (p *Path) TokensFrom(i int) (tokens int) {
	for _, n := range p.nodes[i:] {
		tokens += n.total()
	}
	return tokens
}

// EntryTokens estimates entry i, as the client sends it.
func (p *Path) EntryTokens(i int) int { return p.nodes[i].total() }

// isRewritten reports whether the client has changed or dropped event j of entry i.
func (p *Path) isRewritten(i, j int) bool {
	rewritten := p.nodes[i].rewritten
	return rewritten != nil && rewritten[j]
}
