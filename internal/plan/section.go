package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/plan/working"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
)

// A Section is one part of the text that follows a fold's marker.
type Section struct {
	Name       string
	Share      float64 // of the room that the pins leave
	MostTokens int     // however large that room is
	Growth     float64 // if set, it takes that many times as much when later sections are empty

	// Render writes at most that many tokens, starting with a line break, or "".
	Render func(f *Folding, tokens int) string
}

// Folding is a fold whose range is settled and whose text is being written.
type Folding struct {
	draft  *draft
	shape  shape
	detail *transcript.Fold // stored with the text
	later  string           // the sections that are written already
	free   int              // the room that they, and the claims of earlier ones, leave
}

// Entries gives the folded range, with the pins that lie in it.
func (f *Folding) Entries() []*transcript.Entry {
	return f.draft.path.entries[f.shape.head:f.shape.cut]
}

// A section this small need not be smaller than what it replaces.
const smallSectionTokens = 1_000

// Sections after the first leave some room free, or a large newest iteration
// would bring on another fold at once.
const laterShare = 0.85

// Under a small budget, a section that can grow does so up to this size, at the
// cost of the next: the thread matters more than any file.
const leastGrownTokens = 2_500

// text writes the marker and the sections. When room is short, earlier sections
// have the first claim. They are written last, to take up what later ones leave.
func (f *Folding) text() string {
	d, s := f.draft, f.shape
	marker := d.marker(s, f.detail.Cause, d.window())
	marker += d.standingNote(s, d.room-d.total(s)-d.textTokens(marker)-1)
	sections := d.Policy.Sections(d.Mode)
	free, left := d.free(s), d.room-d.total(s)-d.textTokens(marker)-len(sections)
	largest := max(f.foldedTokens(2*left)/2, smallSectionTokens)
	if d.Mode == Notes { // the agent's notes may be most of what there is, and a reminder must fit
		largest, left = left, left-d.textTokens(reminderText)
	}
	claims, borrowed := make([]int, len(sections)), 0
	for i, section := range sections {
		most := left
		if i > 0 {
			most = share(left, laterShare)
		}
		own := share(free, section.Share)
		wanted := max(own-borrowed, min(leastGrownTokens, share(own, section.Growth)))
		claims[i], borrowed = min(most, wanted, section.MostTokens, largest), max(0, wanted-own)
		left -= claims[i]
	}
	text, used := "", 0
	for i, section := range slices.Backward(sections) {
		left += claims[i]
		// Growth falls away twice as fast as later sections fill, so a fold with files stays small.
		own := min(share(free, section.Share), section.MostTokens)
		grown := min(share(own, section.Growth)-2*used, left, largest)
		f.later, f.free = text, left
		part := section.Render(f, max(claims[i], grown))
		tokens := d.path.Count(part)
		text, used, left = part+text, used+tokens, left-tokens
	}
	return marker + text
}

// foldedTokens gives the size of the folded range, counting no further than enough.
func (f *Folding) foldedTokens(enough int) (tokens int) {
	for i := f.shape.head; i < f.shape.cut && tokens < enough; i++ {
		tokens += f.draft.path.nodes[i].total()
	}
	return tokens
}

// marker opens the fold that ends a window. It holds nothing from the conversation.
func (d *draft) marker(s shape, cause string, window int) string {
	earlier := "window 1"
	if window > 1 {
		earlier = fmt.Sprintf("windows 1-%d", window)
	}
	if cause != causeBudget {
		earlier += "; cause: " + cause
	}
	return fmt.Sprintf("[earlier %d turns omitted]\nThis is context window %d (folded: %s). %s",
		d.foldedTurns(s), window+1, earlier, d.Reach.recallSentence())
}

// IndexSection is the fenced record of the folded turns, which package index writes.
func IndexSection() Section {
	return Section{Name: "index", Share: 0.12, MostTokens: 5_000, Growth: 3.2, Render: (*Folding).index}
}

func (f *Folding) index(tokens int) string {
	d, s, p := f.draft, f.shape, f.draft.path
	in := index.Input{
		Entries: p.entries, From: s.head, To: s.cut, Pins: d.indexPins(s), Shown: f.shown(),
		Beside: f.later, Tokens: tokens, Count: p.counter.Text, Summary: f.summary(tokens),
	}
	if d.Mode == Notes {
		in.Notes = notes.Of(p.entries).Notes
	}
	return p.journal.Write(in)
}

// MarkerOf gives a fold's text without its sections: the two lines of the marker,
// and those on what is in force.
func MarkerOf(text string) string {
	lines := strings.Split(text, "\n")
	n := min(2, len(lines))
	for n < len(lines) && isStandingNote("\n"+lines[n]) {
		n++
	}
	return strings.Join(lines[:n], "\n")
}

// WorkingSection is the text of the files that the agent is likely to work on
// next, and the names of the others, which package working writes.
func WorkingSection() Section {
	return Section{Name: "working set", Share: 0.55, MostTokens: 32_000, Render: (*Folding).workingSet}
}

func (f *Folding) workingSet(tokens int) string {
	p := f.draft.path
	return p.files.Write(working.Input{Entries: p.entries, Shown: f.shown(), Tokens: tokens, Free: f.free, Count: p.counter.Text})
}

// shown gives the entries that stay in view.
func (f *Folding) shown() (view transcript.View) {
	for _, i := range f.draft.shown(f.shape) {
		view = append(view, f.draft.itemIn(f.shape, i))
	}
	return view
}
