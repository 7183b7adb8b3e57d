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

// shown lists the positions in the view of a path with n entries.
func (s shape) shown(n int) []int {
	positions := make([]int, 0, s.head+len(s.pins)+n-s.cut)
	for i := range s.head {
		positions = append(positions, i)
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
		keepFirst = max(keepFirst, 1) // memory shares the message
	}
	for ; keepFirst > 0 && head < len(p.entries); head++ {
		keepFirst -= p.turns(head)
	}
	for head < opening && p.entries[head].Role == transcript.System {
		head++
	}
	if head = max(head, p.compacted); head > opening {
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
	for i > 0 && !p.nodes[i].starts {
		i--
	}
	return i
}

// iterationEnd gives the position after all that entry i cannot be parted
// from. The notices that follow an iteration are not included.
func (p *Path) iterationEnd(i int) int {
	end := i + 1
	for j := end; j < len(p.entries) && !p.nodes[j].starts; j++ {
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

// shapeAt gives the view that folds all that it may between head and cut.
func (p *Path) shapeAt(head, cut int, thinking transcript.ThinkingRule) shape {
	s := shape{head: head, cut: cut}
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
	pin(p.request)
	for _, i := range p.pinned {
		pin(i)
	}
	if p.command > p.request {
		pin(p.command)
	}
	if thinking == transcript.LeadingThinking && cut < len(p.entries) && p.entries[cut].Role == transcript.Assistant &&
		!has(p.entries[cut], transcript.Thinking) {
		pin(p.openingThought(cut))
	}
	slices.Sort(s.pins)
	s.pins = slices.Compact(s.pins)
	return s
}

// openingThought finds the latest reply before cut, in the same turn, that
// starts with thinking and so can open the turn. It gives -1 if there is none.
func (p *Path) openingThought(cut int) int {
	for i := cut - 1; i >= 0; i-- {
		e := p.entries[i]
		if e.Events[0].Kind == transcript.Thinking {
			return i
		}
		if p.nodes[i].starts && e.Role != transcript.Assistant {
			break
		}
	}
	return -1
}
