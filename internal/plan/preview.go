package plan

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan/index"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	leastPreviewChars = 120 // below this only the size and the ref are worth their room
	mostNameBytes     = 3_800
)

// IsPreview reports whether text is a spill's, unlike a trim's or a mended pointer's.
// It goes by the text, since a view saved to a file has no records.
func IsPreview(text string) bool {
	rest, ok := strings.CutPrefix(text, "[spilled: ")
	return ok && rest != "" && '0' <= rest[0] && rest[0] <= '9'
}

// preview renders a spill that shows about chars characters of the event.
func preview(ev *transcript.Event, chars int, reach Reach) string {
	text := redact.Text(ev.Text) // before cutting, or part of a secret could pass
	handles := clients.Handles(text)
	if stated := index.StatedHandle(ev); stated != "" {
		handles = append(handles, stated)
	}
	what := size(ev.Text)
	if ev.HasMedia() {
		what += " and " + index.Media(ev)
	}
	if chars < leastPreviewChars {
		stub := fmt.Sprintf("[spilled: %s at %s]", what, ev.Ref)
		if len(handles) > 0 {
			stub += "\n" + textutil.Fence(strings.Join(handles, "\n"))
		}
		return stub
	}

	if text != ev.Text {
		what += ", " + redact.Warning
	}
	start, end := hiddenSpan(text, chars, handles)
	body := text
	if start < end {
		head, tail := text[:start], text[end:]
		firstLine := strings.Count(head, "\n") + 1
		lastLine := firstLine + strings.Count(text[start:end-1], "\n")
		body = fmt.Sprintf("%s\n[… lines %d-%d hidden, %s …]\n%s",
			strings.TrimSuffix(head, "\n"), firstLine, lastLine, size(text[start:end]), tail)
		if names := index.Names(index.WithoutHandles(text[start:end], handles), body, min(chars*3/2, mostNameBytes)); names != "" {
			body += "\n[names in the hidden part] " + names
		}
	}
	for _, handle := range handles {
		if !strings.Contains(body, handle) {
			body += "\n[more at] " + handle
		}
	}
	hint := reach.readHint(ev.Ref)
	if clients.ClassOf(ev.Tool) == clients.Read && start < end {
		hint = "read the lines that you need from the file; this copy is " + string(ev.Ref)
	}
	return fmt.Sprintf("[spilled: %s; %s]\n%s", what, hint, textutil.Fence(body))
}

// hiddenSpan picks the bytes between a head and a tail of chars characters
// together. It prefers to cut at line ends, and never cuts a handle or a name.
func hiddenSpan(text string, chars int, handles []string) (start, end int) {
	start, end = len(textutil.Head(text, chars/2)), len(text)-len(textutil.Tail(text, chars/2))
	if start >= end {
		return 0, 0
	}
	if i := strings.LastIndexByte(text[:start], '\n'); i >= start/2 {
		start = i + 1
	}
	if i := strings.IndexByte(text[end:], '\n'); i >= 0 && i < (len(text)-end)/2 {
		end += i + 1
	}
	midName := func(i int) bool {
		return i > 0 && i < len(text) && textutil.NameByte(text[i-1]) && textutil.NameByte(text[i])
	}
	const longestName = 40
	for n := 0; n < longestName && midName(start); n++ {
		start--
	}
	for n := 0; n < longestName && midName(end); n++ {
		end++
	}
	for _, handle := range handles {
		if i := straddle(text, handle, start); i >= 0 {
			start = i
		}
		if i := straddle(text, handle, end); i >= 0 {
			end = i + len(handle)
		}
	}
	return start, end
}

// straddle finds an occurrence of part that a cut at that byte would split.
func straddle(text, part string, cut int) int {
	from := max(0, cut-len(part)+1)
	if i := strings.Index(text[from:min(len(text), cut+len(part)-1)], part); i >= 0 {
		return from + i
	}
	return -1
}

func size(text string) string { return textutil.Count(textutil.Chars(text), "character") }
