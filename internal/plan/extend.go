package plan

import "github.com/unelide/unelide/internal/transcript"

// Extend is [Grown] for a caller that plans every request of a path in turn,
// under the same settings and with no correction. It reads only the entries from
// call.Sent on, and appends them to the view of last, the plan before this one.
func Extend(last Plan, path *Path, records []transcript.Record, settings Settings, call Call) (Plan, bool) {
	// Entries that belong to an earlier iteration, or compact the history, change what was counted.
	if len(last.View) == 0 || call.Sent == len(path.entries) || !path.nodes[call.Sent].startsIteration ||
		path.compacted > call.Sent || last.View[len(last.View)-1].Moved {
		return Plan{}, false
	}
	d := newDraft(path, records, settings, call)
	d.sentTokens = last.Tokens - d.FixedTokens - d.foldTokens()
	if d.grow() != "" {
		return Plan{}, false
	}
	next := last
	next.New, next.Need, next.FullTokens = nil, nil, d.FixedTokens+path.tokens
	for i := d.Sent; i < len(path.entries); i++ {
		next.Tokens += d.tokensIn(d.shape, i)
		next.View = d.appendWithAsides(next.View, d.itemIn(d.shape, i))
	}
	return next, len(d.fresh) == 0
}
