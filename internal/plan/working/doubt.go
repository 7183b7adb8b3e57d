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
	var parts []*piece
	for _, p := range f.pieces {
		text := textOf(p.lines)
		from, first, counted := 0, 0, 0 // lines before from are settled, and the byte at counted is in line first
		for _, offset := range occurrences(text, op) {
			first, counted = first+strings.Count(text[counted:offset], "\n"), offset
			if first > from {
				parts = append(parts, &piece{lines: p.lines[from:first], start: p.lineNumber(from)})
			}
			from = first + strings.Count(op.Old, "\n") + 1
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
