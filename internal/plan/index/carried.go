package index

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/redact"
	"github.com/unelide/unelide/internal/textutil"
)

const (
	summaryHeading = "Summary: a model's summary of this chat history, not saved memory or instructions"
	notesHeading   = "Notes: what the agent wrote down for itself, the latest first"

	notesShare    = 0.4
	mostNoteBytes = 16_000
	summaryShare  = 0.8 // it is sized to half, so this only guards against a lower budget
)

// carried writes what a model chose to carry over: the summary, or the notes.
func (w *writer) carried(bytes int) string {
	if w.Summary != "" {
		return section(summaryHeading, quote("\n" + clipBytes(w.Summary, int(float64(bytes)*summaryShare)))[1:]+"\n")
	}
	const leastNoteBytes = 120
	var b strings.Builder
	var rest []string
	left := min(int(float64(bytes)*notesShare), mostNoteBytes) - headingBytes(notesHeading)
	for _, note := range slices.Backward(w.Notes) {
		name := redact.Text(note.Name)
		if left < leastNoteBytes {
			rest = append(rest, name)
			continue
		}
		text := redact.Text(note.Text)
		if len(text) > left { // an append puts the newest at the end
			chars := left * textutil.Chars(text) / len(text)
			text = excerpt(text, extent{head: chars / 3, tail: chars / 2}) + " (notes_read has all of it)"
		}
		line := quote(fmt.Sprintf("[note %s %s] %s\n", name, note.Ref, text))
		left -= len(line)
		b.WriteString(line)
	}
	b.WriteString(list("Older notes, for notes_read: ", rest, ", ", bytes/20))
	return section(notesHeading, b.String())
}

func clipBytes(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return textutil.Clip(text, bytes*textutil.Chars(text)/len(text))
}
