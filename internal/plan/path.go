package plan

import (
	"slices"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/plan/working"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/text/tokens"
	"github.com/unelide/unelide/internal/transcript"
)

// Counter says what text costs, and what a provider adds around it.
type Counter struct {
	Text                  func(string) int
	Message, Call, Result int
}

// Estimate is the default Counter.
var Estimate = Counter{Text: tokens.Estimate, Message: 8, Call: 30, Result: 20}

// Path is one way through a log, from the root to a leaf. It counts and reads
// each entry once, however many views are planned from it. It is not safe for
// concurrent use.
type Path struct {
	counter Counter
	entries []*transcript.Entry
	nodes   []node
	places  map[transcript.ID]int // of entries and calls
	hosted  map[string]int        // where each of a provider's own calls began

	replies          []int // see Replies
	lastReply        int   // where the latest starts; -1 before any
	request, command int   // the user's latest message and latest command; -1 before any
	pinned           []int // entries that the host pinned
	resets           []int // the calls to new_context that were answered
	examples         int   // the entries of a demonstration at the start, which would pass for the task if cut short
	tokens           int
	purged           bool // some event has been purged

	// A provider's own compaction stands for all before it. compacted counts
	// the entries up to the latest, and ignored those that it no longer reads.
	compacted, ignored int

	ledger    ledger
	journal   index.Journal
	files     working.Set
	inherited *inheritance   // or nil
	counted   map[string]int // the tokens of records' texts, until the next fold
}

// mostExamples bounds the messages that a demonstration may keep in view.
const mostExamples = 12

// node is what the planner derives from an entry.
type node struct {
	tokens          []int  // of each event
	startsIteration bool   // a cut may fall just before it
	unanswered      int    // its calls that have no result yet
	turns           int    // messages up to and including it
	rewritten       []bool // for each event, once the client has changed any
}

func (n node) total() (tokens int) {
	for _, t := range n.tokens {
		tokens += t
	}
	return tokens
}

// NewPath gives an empty path.
func NewPath(counter Counter) *Path {
	return &Path{
		counter: counter, places: map[transcript.ID]int{}, hosted: map[string]int{}, counted: map[string]int{},
		lastReply: -1, request: -1, command: -1,
	}
}

// Entries gives the path's entries, which the caller must not change.
func (p *Path) Entries() []*transcript.Entry { return p.entries }

// Replies gives the position at which each reply starts, taking neighbours that
// cannot be told apart as one. The caller must not change it.
func (p *Path) Replies() []int { return p.replies }

// Tokens estimates the whole path with nothing folded or spilled.
func (p *Path) Tokens() int { return p.tokens }

// Count counts text as the path does.
func (p *Path) Count(text string) int { return p.counter.Text(text) }

// countRecord is Count for the texts that every view repeats.
func (p *Path) countRecord(text string) int {
	tokens, ok := p.counted[text]
	if !ok {
		tokens = p.counter.Text(text)
		p.counted[text] = tokens
	}
	return tokens
}

// ItemTokens estimates one item of a view of the path.
func (p *Path) ItemTokens(it transcript.Item) (tokens int) {
	c := p.counter
	c.Text = p.countRecord
	if it.Record != nil {
		return c.Message + c.Text(it.Record.Text)
	}
	if it.Position < p.ignored {
		return 0
	}
	for j := range it.Entry.Events {
		ev := &it.Entry.Events[j]
		if text, swapped := it.Text(j); swapped {
			tokens += c.event(ev, text)
		} else if !it.DropThinking || ev.Kind != transcript.Thinking {
			tokens += p.nodes[it.Position].tokens[j]
		}
	}
	return tokens
}

// Position finds an entry on the path.
func (p *Path) Position(id transcript.ID) (int, bool) {
	i, ok := p.places[id]
	return i, ok
}

// Append extends the path by a child of its leaf. If the entry has a purged
// event, the path holds a copy with a notice in place of that text.
func (p *Path) Append(e *transcript.Entry) {
	if e.HasPurged() {
		e = withoutPurged(e)
	}
	counts := make([]int, len(e.Events))
	for i := range e.Events {
		ev := &e.Events[i]
		counts[i] = p.counter.event(ev, ev.Text) + ev.OpaqueTokens
	}
	p.add(e, counts)
}

// Fork gives a new path that holds the first n entries, without counting them again.
func (p *Path) Fork(n int) *Path {
	fork := NewPath(p.counter)
	for i, e := range p.entries[:n] {
		fork.add(e, p.nodes[i].tokens)
		fork.nodes[i].rewritten = p.nodes[i].rewritten
	}
	if p.inherited != nil && fork.openingSummary() >= 0 {
		fork.inherit(p.inherited)
	}
	return fork
}

func (c Counter) event(ev *transcript.Event, text string) int {
	switch {
	case ev.Kind == transcript.Call:
		return c.Call + c.Text(ev.Tool) + c.Text(text)
	case ev.Kind == transcript.Result && ev.Call.IsZero():
		return c.Call + c.Result + c.Text(text) // an orphan is shown with a label
	case ev.Kind == transcript.Result:
		return c.Result + c.Text(text)
	}
	return c.Message + c.Text(text)
}

func (p *Path) add(e *transcript.Entry, counts []int) {
	at := len(p.entries)
	n := node{tokens: counts, turns: p.turnsBefore(at) + 1}
	reachesBack := at // the earliest entry that this one cannot be parted from

	if e.Role == transcript.Assistant {
		adjacent := at > 0 && p.entries[at-1].Role == transcript.Assistant
		if p.lastReply >= 0 && e.Continues(p.entries[p.lastReply], adjacent) {
			reachesBack = p.lastReply
			if e.Reply != "" {
				n.turns--
			}
		} else {
			// A provider may read neighbouring replies as one, so no cut parts those
			// that their source has not told apart.
			n.startsIteration = !adjacent || e.Reply != "" && p.entries[p.lastReply].Reply != ""
			p.lastReply = at
			if n.startsIteration {
				p.replies = append(p.replies, at)
			}
		}
	}
	for i := range e.Events {
		switch ev := &e.Events[i]; {
		case ev.Kind == transcript.Call:
			p.places[ev.ID] = at
			n.unanswered++
		case ev.Kind == transcript.Result:
			if call, ok := p.places[ev.Call]; ok && call < at {
				p.nodes[call].unanswered--
				reachesBack = min(reachesBack, call)
				if s := ev.Outcome.Status; clients.Is(ev.Tool, notes.ResetTool) && s != transcript.Failed && s != transcript.Denied {
					p.resets = append(p.resets, call)
				}
			}
		case ev.Kind == transcript.Other && ev.CallID != "":
			if call, ok := p.hosted[ev.CallID]; ok {
				reachesBack = min(reachesBack, call)
				delete(p.hosted, ev.CallID)
			} else {
				p.hosted[ev.CallID] = at
			}
		case ev.Origin == transcript.Typed:
			n.startsIteration, p.request = true, at
		case ev.Origin == transcript.Command:
			n.startsIteration, p.command = true, at
		case ev.Origin == transcript.Injected && at < mostExamples && clients.EndsExamples(ev.Text):
			p.examples = at + 1
		}
		p.tokens += counts[i]
		p.purged = p.purged || e.Events[i].Purged
	}

	if e.Compacts && has(e, transcript.Other) {
		p.compacted = at + 1
		if e.Rules.CompactionHidesPast {
			p.ignored = at
		}
	}
	if e.Pinned {
		p.pinned = append(p.pinned, at)
	}
	p.places[e.ID] = at
	p.entries, p.nodes = append(p.entries, e), append(p.nodes, n)
	for i := reachesBack + 1; i <= at; i++ {
		p.nodes[i].startsIteration = false
	}
}

func (p *Path) turnsBefore(i int) int {
	if i == 0 {
		return 0
	}
	return p.nodes[i-1].turns
}

// turns counts the messages that start at entry i: 0 or 1.
func (p *Path) turns(i int) int { return p.nodes[i].turns - p.turnsBefore(i) }

func has(e *transcript.Entry, kind transcript.Kind) bool {
	return slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Kind == kind })
}

func typed(e *transcript.Entry) bool {
	return slices.ContainsFunc(e.Events, func(ev transcript.Event) bool { return ev.Origin == transcript.Typed })
}
