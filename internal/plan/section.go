package plan

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/recall/notes"
	"github.com/unelide/unelide/internal/transcript"
)

// A Section is one part of the text that follows a fold's marker.
type Section struct {
	Name       string
	Share      float64 // of the room that the pins leave
	MostTokens int     // however large that room is

	// Render writes at most that many tokens, starting with a line break, or "".
	Render func(f *Folding, tokens int) string
}

// Folding is a fold whose range is settled and whose text is being written.
type Folding struct {
	draft  *draft
	shape  shape
	detail *transcript.Fold // stored with the text
}

// Entries gives the folded range, with the pins that lie in it.
func (f *Folding) Entries() []*transcript.Entry {
	return f.draft.path.entries[f.shape.head:f.shape.cut]
}

// A section this small need not be smaller than what it replaces.
const smallSectionTokens = 1_000

// text writes the marker and then the sections. Each gets its share, or what
// the budget still has after those before it if that is less.
func (f *Folding) text() string {
	d, s := f.draft, f.shape
	folded := 0
	for _, n := range d.path.nodes[s.head:s.cut] {
		folded += n.total()
	}
	text := d.marker(s, f.detail.Cause, d.window())
	text += d.standingNote(s, d.room-d.total(s)-d.textTokens(text)-1)
	for _, section := range d.Policy.Sections(d.Mode) {
		left := d.room - d.total(s) - d.textTokens(text) - 1
		tokens := min(left, share(d.free(s), section.Share), section.MostTokens)
		if d.Mode != Notes { // the agent's notes may be most of what there is
			tokens = min(tokens, max(folded/2, smallSectionTokens))
		}
		text += section.Render(f, tokens)
	}
	return text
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
	return Section{Name: "index", Share: 0.45, MostTokens: 16_000, Render: (*Folding).index}
}

func (f *Folding) index(tokens int) string {
	d, s, p := f.draft, f.shape, f.draft.path
	in := index.Input{
		Entries: p.entries, From: s.head, To: s.cut, Pins: d.indexPins(s),
		Tokens: tokens, Count: p.counter.Text, Summary: f.summary(tokens),
	}
	if d.Mode == Notes {
		in.Notes = notes.Of(p.entries).Notes
	}
	for _, i := range d.shown(s) {
		in.Shown = append(in.Shown, d.itemIn(s, i))
	}
	return p.journal.Write(in)
}

// MarkerOf gives the marker that a fold's text opens with, which is its first two lines.
func MarkerOf(text string) string {
	lines := strings.SplitN(text, "\n", 3)
	return strings.Join(lines[:min(2, len(lines))], "\n")
}
