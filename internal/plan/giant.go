package plan

import (
	"cmp"

	"github.com/unelide/unelide/internal/transcript"
)

// A user's message and a call's arguments are not spilled for their size, as
// results are. One that is larger than the whole budget is the exception, or it
// would go out with every later request.
const (
	leastGiantChars = 25_000
	// The newest message goes whole if a model might take it. Few take more than this.
	mostNewestTokens = 200_000
)

// isGiant reports whether event j of entry i is such a message or call.
func (d *draft) isGiant(i, j int) bool {
	ev, tokens := &d.path.entries[i].Events[j], d.path.nodes[i].tokens[j]
	if len(ev.Text) < leastGiantChars || tokens <= min(d.Budget, cmp.Or(d.Ceiling, d.Budget)) {
		return false
	}
	if ev.Kind == transcript.Call {
		return true
	}
	// Where a view may be refused, the host is told that its pins don't fit.
	return ev.Origin == transcript.Typed && d.Lenient && (i < d.path.request || d.Ceiling > 0 || tokens > mostNewestTokens)
}

// giantTokens sums the giants of entry i.
func (d *draft) giantTokens(i int) (tokens int) {
	for j, n := range d.path.nodes[i].tokens {
		if d.isGiant(i, j) {
			tokens += n
		}
	}
	return tokens
}

// spillGiants spills those that a view of that shape would show.
func (d *draft) spillGiants(s shape) {
	for _, i := range d.shown(s) {
		for j := range d.path.entries[i].Events {
			if d.isGiant(i, j) && d.spills[d.path.entries[i].Events[j].ID] == nil {
				d.spill(i, j, d.previewChars())
			}
		}
	}
}
