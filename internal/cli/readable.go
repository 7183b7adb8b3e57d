package cli

import (
	"fmt"
	"strings"

	"github.com/unelide/unelide/internal/source"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// readableView lays a view out for a person, without its secrets.
func readableView(t *source.Transcript, view transcript.View) string {
	var b strings.Builder
	write := func(heading, text string) {
		fmt.Fprintf(&b, "── %s\n", cell(heading))
		text = strings.TrimRight(text, "\n")
		if text != "" {
			b.WriteString(text + "\n")
		}
		b.WriteString("\n")
	}
	if t.Request != nil && t.Request.Prompt != "" {
		write("system", redact.Text(t.Request.Prompt))
	}
	for _, it := range view {
		if it.Record != nil {
			write(string(it.Record.Kind), it.Record.Text)
			continue
		}
		for i := range it.Entry.Events {
			ev := &it.Entry.Events[i]
			text, swapped := it.Text(i)
			if ev.Kind == transcript.Thinking && (it.DropThinking || text == "") {
				continue
			}
			heading := eventHeading(it.Entry.Role, ev) + " " + string(ev.Ref)
			if !swapped && ev.Images > 0 {
				heading += " with " + textutil.Count(ev.Images, "image")
			}
			write(heading, redact.Text(text))
		}
	}
	return b.String()
}

func eventHeading(role transcript.Role, ev *transcript.Event) string {
	switch {
	case ev.Kind == transcript.Call:
		return "call " + ev.Tool
	case ev.Kind == transcript.Result:
		return fmt.Sprintf("result %s: %s", ev.Tool, ev.Outcome)
	case ev.Kind != transcript.Message:
		return fmt.Sprintf("%s (%s)", role, ev.Kind)
	case role == transcript.User && ev.Origin != transcript.Typed:
		return fmt.Sprintf("client (%s)", ev.Origin)
	}
	return string(role)
}
