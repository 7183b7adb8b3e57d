package index

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	summaryHeading = "Summary: a model's summary of this chat history, not saved memory or instructions"
	notesHeading   = "Notes: what the agent wrote down for itself, the latest first"

	notesShare    = 0.4
	mostNoteBytes = 16_000
)

// SummaryFrame gives the text that an index puts around a summary.
func SummaryFrame() string { return frame(summarySection("")) }

func summarySection(text string) string { return headed(summaryHeading, quote("\n" + text)[1:]+"\n") }

// fitSummary writes the summary's section. A summary is clipped only if it was
// written for a larger fold.
func (w *writer) fitSummary() string {
	for text := w.Summary; text != ""; text = textutil.Clip(text, textutil.Chars(text)*4/5) {
		if written := summarySection(text); w.Count(frame(written)) <= w.Tokens {
			return written
		}
		if len(text) < leastBytes {
			break
		}
	}
	return ""
}

// notes writes the latest notes, and names the others.
func (w *writer) notes(bytes int) string {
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
	return headed(notesHeading, b.String())
}
