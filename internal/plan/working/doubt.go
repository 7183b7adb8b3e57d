package working

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
)

// count gives how many places in the known text an edit could have had.
func (f *file) count(op clients.FileOp) (places int) {
	for _, p := range f.pieces {
		places += len(occurrences(textOf(p.lines), op))
	}
	return places
}

// cutOut forgets every place that an edit may have changed. A copy that kept
// them would show the old text as the agent's latest.
func (f *file) cutOut(op clients.FileOp) {
	f.forget(strings.Count(op.Old, "\n")+1, func(p *piece) (firsts []int) {
		text := textOf(p.lines)
		first, counted := 0, 0 // the byte at counted is in line first
		for _, offset := range occurrences(text, op) {
			first, counted = first+strings.Count(text[counted:offset], "\n"), offset
			firsts = append(firsts, first)
		}
		return firsts
	})
}

// cutOutRemoved forgets the telling lines that an edit removed, when its place
// is known only in part. Kept, they would show a file that never was.
func (f *file) cutOutRemoved(op clients.FileOp) {
	removed := tellingLines(removedLines(op))
	f.forget(1, func(p *piece) (firsts []int) {
		for i, l := range p.lines {
			if removed[l.text] {
				firsts = append(firsts, i)
			}
		}
		return firsts
	})
}

// forget drops that many lines from each of a piece's places, which come in order.
func (f *file) forget(lines int, places func(*piece) []int) {
	var parts []*piece
	for _, p := range f.pieces {
		from := 0 // the lines before it are settled
		for _, first := range places(p) {
			if first > from {
				parts = append(parts, &piece{lines: p.lines[from:first], start: p.lineNumber(from)})
			}
			from = first + lines
		}
		if from < len(p.lines) {
			parts = append(parts, &piece{lines: p.lines[from:], start: p.lineNumber(from), toEnd: p.toEnd})
		}
	}
	f.pieces = parts[max(0, len(parts)-mostPieces):]
}

// dropScraps forgets the lone lines that neither a number nor their text could place.
func (f *file) dropScraps() {
	f.pieces = slices.DeleteFunc(f.pieces, func(p *piece) bool {
		return p.start == 0 && len(p.lines) == 1 && !telling(p.lines[0].text)
	})
}
