package index

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// An output of up to briefChars is quoted whole.
const briefChars = 80

func (w *writer) describe(r *row) string {
	shown := r.call
	if r.fullest != nil && r.mayHaveRun() {
		shown = r.fullest
	}
	tool := textutil.Clip(textutil.OneLine(r.tool), 64)
	if r.Class == clients.Edit && clients.ClassOf(r.tool) != clients.Edit {
		tool += " (edit)" // a script's row would show only the file's name
	}
	text := fmt.Sprintf("%s %s %s → %s", shown.ref, tool, w.argument(shown, commandChars), shown.settled())
	if r.answered && r.quoted == nil {
		r.quoted = new(r.gist())
	}
	switch {
	case !r.answered:
		text += ", no result"
	case r.media != "":
		text += ", " + r.media
	case r.foundNothing():
		text += ", no match"
	case r.Class == clients.Edit: // the size of a receipt says nothing
	case *r.quoted == "" || len(r.output) > briefChars:
		text += ", " + shortSize(shown.chars)
	}
	earlier, alike := r.earlierRuns()
	if alike && len(r.runs) > 1 {
		text += " ×" + strconv.Itoa(len(r.runs))
		if r.firstRequest != r.request {
			text += " over several requests"
		}
	}
	if r.answered {
		text += r.but() + afterColon(w.relative(*r.quoted))
	}
	text += r.jobNote()
	if !alike {
		// Why an edit or a read failed no longer matters once it has worked.
		if f := r.failure; f != nil && f != r.call && r.Class != clients.Edit && r.Class != clients.Read {
			earlier += "; last failure " + string(f.ref) + afterColon(textutil.Clip(w.relative(f.diagnostic()), argChars))
		}
		text += " (earlier: " + earlier + ")"
	}
	if r.handle != nil {
		text += "; more at " + strings.Join(r.handle.handles, " , ")
	}
	return quote(text) + "\n"
}

// but warns that the output which is quoted next belies the outcome.
func (c *call) but() string {
	if c.hidesFailure() {
		return ", but its output says"
	}
	return ""
}

func afterColon(quoted string) string {
	if quoted == "" {
		return ""
	}
	return ": " + quoted
}

// earlierRuns counts the runs before the last by outcome, and reports whether all ended alike.
func (r *row) earlierRuns() (counts string, alike bool) {
	ended := map[transcript.Status]int{}
	for _, status := range r.runs[:len(r.runs)-1] {
		ended[status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(ended)) {
		parts = append(parts, fmt.Sprintf("%d %s", ended[status], status))
	}
	return strings.Join(parts, ", "), ended[r.outcome.State()] == len(r.runs)-1
}

// gist quotes the result where that tells more than its outcome does.
func (c *call) gist() string {
	switch {
	case c.job != nil && c.Class != clients.Shell, len(c.handles) > 0 && c.outcome.Status != transcript.Failed:
		return ""
	case c.outcome.Status == transcript.Failed:
		return c.diagnostic()
	case c.outcome.Status == transcript.Denied && c.answer != "":
		return "the user said: " + textutil.Clip(textutil.OneLine(c.answer), briefChars)
	case c.outcome.Status == transcript.Denied:
		sentence, _, _ := strings.Cut(c.diagnostic(), ". ")
		return textutil.Clip(sentence, briefChars)
	case c.Class == clients.Agent && !strings.HasPrefix(c.output, "{"): // JSON is a receipt
		return reportGist(c.output)
	case (c.Class == clients.Shell || c.Class == clients.Other) && len(c.output) <= briefChars,
		c.Class == clients.Search && len(c.output) <= briefChars/4: // such as "No matches found"
		return textutil.OneLine(c.output)
	case c.Class == clients.Other && c.Effect: // it opens with the id of what was made
		return firstWords(c.output, argChars)
	}
	return c.verdict().quoted
}

// firstWords gives the start of a text on one line, without reading all of a long one.
func firstWords(text string, chars int) string {
	return textutil.Clip(textutil.OneLine(textutil.Head(text, 2*chars)), chars)
}

// reportGist gives the start of an agent's report, after any pleasantries.
func reportGist(report string) string {
	const chars = 240
	line := substance(textutil.OneLine(textutil.Head(report, 4*chars)))
	return textutil.Clip(strings.TrimLeft(line, "-# "), chars)
}

// diagnostic says why the call failed. Handles go first, or clipping the line
// could leave part of one.
func (c *call) diagnostic() string {
	if c.why == "" {
		output := WithoutHandles(c.output, c.handles)
		c.why = Diagnostic(output)
		c.why += closingWords(output, c.why)
	}
	return c.why
}

func shortSize(chars int) string {
	if chars < 1000 {
		return strconv.Itoa(chars)
	}
	return strconv.Itoa((chars+500)/1000) + "k"
}
