package plan

import (
	"slices"

	"github.com/unelide/unelide/internal/transcript"
)

// shape is the outline of a view: the entries from head up to cut are folded,
// apart from pins. With cut equal to head, nothing is.
type shape struct {
	head, cut int
	pins      []int                             // ascending
	trims     map[transcript.ID]transcript.Trim // by event

	// These are known only while the fold is made; see carry.go.
	carriers []int      // the pins that are there for a standing item, ascending
	unshown  []standing // the items that had no room, the most relevant first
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
	head = max(head, p.compacted, p.examples)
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
		if inExchange(p.entries[j]) {
			end = j + 1
		}
	}
	return end
}

// inExchange reports whether e is a reply or answers one, and so cannot stand alone.
func inExchange(e *transcript.Entry) bool {
	return e.Role == transcript.Assistant || e.Role == transcript.Tool || has(e, transcript.Result)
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
type pinRule func(d *draft, cut int) []int

// pinRules lists every reason to keep a whole entry of the folded range in view.
var pinRules = []pinRule{currentRequest, pinnedByHost, resentByClient, openingThought}

// shapeAt gives the view that folds all that it may between head and cut.
func (d *draft) shapeAt(head, cut int) shape {
	s := shape{head: head, cut: cut}
	for _, rule := range pinRules {
		for _, i := range rule(d, cut) {
			if i < 0 || i >= cut {
				continue
			}
			// An entry brings along whatever it cannot be parted from.
			for _, j := range d.path.exchange(i) {
				if head <= j && j < cut {
					s.pins = append(s.pins, j)
				}
			}
		}
	}
	slices.Sort(s.pins)
	s.pins = slices.Compact(s.pins)
	return s
}

// currentRequest pins the user's latest message, and a command run since.
func currentRequest(d *draft, _ int) []int {
	return []int{d.path.request, max(d.path.request, d.path.command)}
}

func pinnedByHost(d *draft, _ int) []int { return slices.Concat(d.path.pinned, d.pinned) }

// resentByClient pins the files that a client without tools puts in each request.
// Its model cannot read them again, so it must never edit from a fold's word for them.
func resentByClient(d *draft, _ int) []int {
	d.path.ledger.catchUp(d.path)
	return d.path.ledger.resent
}

// takePins makes a record for each pin that the call asks for and that has none yet.
func (d *draft) takePins() {
	for _, i := range d.Pins {
		if !slices.Contains(d.pinned, i) && !d.Frozen {
			d.pinned = append(d.pinned, i)
			d.fresh = append(d.fresh, &transcript.Record{Anchor: d.path.entries[i].ID, Kind: transcript.PinRecord})
		}
	}
}

// openingThought serves providers that want the replies to a request to open
// with thinking. If the reply at the cut has none, it pins the latest that does.
func openingThought(d *draft, cut int) []int {
	p := d.path
	if d.Thinking != transcript.LeadingThinking || cut >= len(p.entries) ||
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
