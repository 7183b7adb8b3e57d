package recall

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// ForModel gives the hits as a model sees them. All that came from the log is
// inside the fence.
func (h Hits) ForModel() string {
	if len(h.Hits) == 0 {
		return "No hits. Try fewer or other words, or part of a name."
	}
	rows := make([]string, len(h.Hits))
	for i, hit := range h.Hits {
		rows[i] = hit.Heading() + "\n  " + hit.Snippet
	}
	var b strings.Builder
	if note := h.Correction(); note != "" {
		b.WriteString(note + "\n")
	}
	if h.Partial {
		b.WriteString("Nothing has every word. These have some.\n")
	}
	b.WriteString(textutil.Fence(strings.Join(rows, "\n")))
	b.WriteString("\nRead a hit by its ref.")
	if h.NextCursor != "" {
		fmt.Fprintf(&b, " %s: narrow the query, or repeat it with cursor %q.", h.LeftOut(), h.NextCursor)
	}
	return b.String()
}

// Correction says which words were read as others, or is empty.
func (h Hits) Correction() string {
	var sentences []string
	for _, c := range h.Corrected {
		sentences = append(sentences, fmt.Sprintf("Nothing has %s, so %s was searched for.", quote(c.Typed), quote(c.Used)))
	}
	return strings.Join(sentences, " ")
}

// LeftOut says how many hits follow this page.
func (h Hits) LeftOut() string {
	count := textutil.Count(h.Omitted, "more hit") + " left out"
	if h.AtLeast {
		return "At least " + count
	}
	return count
}

// Heading names the hit on one line.
func (h Hit) Heading() string {
	heading := string(h.Ref) + " " + h.Label()
	if h.TotalLines > 1 {
		heading += fmt.Sprintf(", line %d of %d", h.Line, h.TotalLines)
	}
	return heading
}

// ForModel gives the page as a model sees it. All that came from the log is
// inside the fence.
func (p Page) ForModel() string {
	text := p.Heading() + "\n" + p.Text
	switch {
	case p.partner == nil:
	case p.Kind == transcript.Call:
		text = strings.TrimSuffix(text, "\n") + "\n\n" + p.partner.String()
	default:
		text = p.partner.String() + "\n\n" + text
	}
	text = textutil.Fence(text)
	if len(p.files) > 0 {
		text += "\nBefore you change a file, read the file itself."
	}
	if p.NextCursor != "" {
		text += fmt.Sprintf("\nThere is more: read %s with cursor %q, or choose lines or a pattern.", p.Ref, p.NextCursor)
	}
	return text
}

// Heading says on one line what the page is part of, and which part.
func (p Page) Heading() string {
	parts := []string{string(p.Ref) + " " + p.Label()}
	if p.earlier {
		parts = append(parts, earlierLabel(p.Time))
	}
	if p.Call != "" {
		parts = append(parts, "call "+string(p.Call))
	}
	if p.Whole != "" {
		parts = append(parts, "whole output in "+string(p.Whole))
	}
	switch {
	case p.Matches != nil:
		parts = append(parts, fmt.Sprintf("%s of %d", textutil.Count(*p.Matches, "matching line"), p.TotalLines))
	case p.TotalChars == 0:
		parts = append(parts, "no text")
	case len(p.files) > 0: // the numbers must not pass for the file's own
		parts = append(parts, fmt.Sprintf("lines %d:%d of %d in this %s", p.FirstLine, p.LastLine, p.TotalLines, p.Kind))
	default:
		parts = append(parts, fmt.Sprintf("lines %d:%d of %d", p.FirstLine, p.LastLine, p.TotalLines))
	}
	if p.TotalChars > 0 {
		parts = append(parts, textutil.Count(p.TotalChars, "character")+" in all")
	}
	parts = append(parts, p.mediaNotes()...)
	if p.Redacted {
		parts = append(parts, redact.Warning)
	}
	heading := strings.Join(parts, ", ")
	for _, f := range p.files {
		heading += " " + f.String()
	}
	return heading
}
