package plan

import (
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// shape is the outline of a view: the entries from head up to cut are folded,
// apart from pins. With cut equal to head, nothing is.
type shape struct {
	head, cut int
	pins      []int // ascending
}

// shown lists the positions of the entries in a view of that shape.
func (d *draft) shown(s shape) []int {
	n := len(d.path.entries)
	positions := make([]int, s.head, s.head+len(s.pins)+n-s.cut)
	for i := range positions {
		positions[i] = i
	}
	positions = append(positions, s.pins...)
	for i := s.cut; i < n; i++ {
		positions = append(positions, i)
	}
	return positions
}

// head counts the entries that are pinned at the start: the leading
// directives, then keepFirst messages, rounded up to a whole iteration.
func (p *Path) head(keepFirst int) int {
	opening := len(p.entries)
	if len(p.replies) > 0 {
		opening = p.replies[0]
	}
	first := slices.IndexFunc(p.entries[:opening], typed)
	head := first
	switch {
	case first < 0:
		// The client started the work, so its opening stands for the first message.
		head, keepFirst = opening, keepFirst-min(1, opening)
	case p.entries[first].Events[0].Origin == transcript.Injected:
		keepFirst = max(keepFirst, 1) // injected memory came in the same message, and must stay
	}
	for ; keepFirst > 0 && head < len(p.entries); head++ {
		keepFirst -= p.turns(head)
	}
	for head < opening && p.entries[head].Role == transcript.System {
		head++
	}
	head = max(head, p.compacted)
	if head > opening {
		head = p.iterationEnd(head - 1)
	}
	// The index cannot follow a system message that needs a reply.
	for head > 0 && head < len(p.entries) && p.entries[head-1].Role == transcript.System &&
		p.entries[head-1].Rules.SystemNeedsReply {
		head = p.iterationEnd(head)
	}
	return head
}

// iterationStart gives the nearest cut at or before entry i.
func (p *Path) iterationStart(i int) int {
	for i > 0 && !p.nodes[i].startsIteration {
		i--
	}
	return i
}

// iterationEnd gives the position after all that entry i cannot be parted
// from. The notices that follow an iteration are not included.
func (p *Path) iterationEnd(i int) int {
	end := i + 1
	for j := end; j < len(p.entries) && !p.nodes[j].startsIteration; j++ {
		if e := p.entries[j]; e.Role == transcript.Assistant || has(e, transcript.Result) {
			end = j + 1
		}
	}
	return end
}

// newest gives the start of the pinned end: the newest iteration, and whatever
// has followed it.
func (p *Path) newest() int {
	if p.lastReply < 0 {
		return p.iterationStart(len(p.entries) - 1)
	}
	return p.iterationStart(p.lastReply)
}

// A pinRule gives the positions of entries that must stay in view when all
// before the cut folds. Positions that are negative or past the cut are ignored.
type pinRule func(p *Path, cut int, thinking transcript.ThinkingRule) []int

// pinRules lists every reason to keep an entry of the folded range in view.
var pinRules = []pinRule{currentRequest, pinnedByHost, openingThought}

// shapeAt gives the view that folds all that it may between head and cut.
func (p *Path) shapeAt(head, cut int, thinking transcript.ThinkingRule) shape {
	s := shape{head: head, cut: cut}
	// An entry brings along whatever it cannot be parted from.
	pin := func(i int) {
		if i < 0 || i >= cut {
			return
		}
		start, end := p.iterationStart(i), i+1
		if start < i || p.entries[i].Role == transcript.Assistant {
			end = p.iterationEnd(i)
		}
		for j := max(start, head); j < min(end, cut); j++ {
			if e := p.entries[j]; e.Role != transcript.System || !e.Rules.SystemNeedsReply {
				s.pins = append(s.pins, j)
			}
		}
	}
	for _, rule := range pinRules {
		for _, i := range rule(p, cut, thinking) {
			pin(i)
		}
	}
	slices.Sort(s.pins)
	s.pins = slices.Compact(s.pins)
	return s
}

// currentRequest pins the user's latest message, and a command run since.
func currentRequest(p *Path, _ int, _ transcript.ThinkingRule) []int {
	return []int{p.request, max(p.request, p.command)}
}

func pinnedByHost(p *Path, _ int, _ transcript.ThinkingRule) []int { return p.pinned }

// openingThought serves providers that want the replies to a request to open
// with thinking. If the reply at the cut has none, it pins the latest that does.
func openingThought(p *Path, cut int, thinking transcript.ThinkingRule) []int {
	if thinking != transcript.LeadingThinking || cut >= len(p.entries) ||
		p.entries[cut].Role != transcript.Assistant || has(p.entries[cut], transcript.Thinking) {
		return nil
	}
	for i, e := range slices.Backward(p.entries[:cut]) {
		if e.Events[0].Kind == transcript.Thinking {
			return []int{i}
		}
		if p.nodes[i].startsIteration && e.Role != transcript.Assistant {
			break
		}
	}
	return nil
}
