package index

import (
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const mediaHeading = "Pictures and documents: reading a ref returns them"

// Media counts an event's pictures and documents in words, or gives "".
func Media(ev *transcript.Event) string {
	var parts []string
	if ev.Images > 0 {
		parts = append(parts, textutil.Count(ev.Images, "image"))
	}
	if ev.Documents > 0 {
		parts = append(parts, textutil.Count(ev.Documents, "document"))
	}
	return strings.Join(parts, " and ")
}

// attachments lists the folded pictures and documents. The user's come first,
// since no call can fetch those again, and then the latest.
type attachments []string

func newAttachments(w *writer) renderer {
	var attached, others attachments
	for _, i := range slices.Backward(w.withMedia) {
		e := w.Entries[i]
		if !w.folded(i) {
			continue
		}
		for j := range e.Events {
			ev := &e.Events[j]
			if !ev.HasMedia() || clients.ClassOf(ev.Tool) == clients.Recall {
				continue
			}
			line := string(ev.Ref) + " " + Media(ev)
			if call, ok := w.callByID[ev.Call]; ok {
				c := &w.calls[call]
				others = append(others, line+" from "+textutil.Clip(textutil.OneLine(c.tool+" "+w.relative(c.Arg)), argChars))
			} else if ev.Origin == transcript.Typed {
				attached = append(attached, line+" from the user"+sentWith(e))
			} else {
				others = append(others, line)
			}
		}
	}
	return append(attached, others...)
}

// sentWith quotes the start of the request that an attachment came with.
func sentWith(e *transcript.Entry) string {
	const chars = 50
	for _, ev := range e.Events {
		if words := clients.Words(ev.Text); ev.Origin == transcript.Typed && words != "" {
			return `, with "` + textutil.Clip(textutil.OneLine(redact.Text(words)), chars) + `"`
		}
	}
	return ""
}

// render gives the first line and the count of the rest even where the section's share is too small.
func (a attachments) render(bytes int) string {
	if len(a) == 0 {
		return ""
	}
	return list("", a, "\n", max(bytes, len(a[0])+len("\n (+999 more)\n")))
}
