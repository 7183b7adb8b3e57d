package index

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const argChars = 110

func (w *writer) describe(r *row) string {
	text := fmt.Sprintf("%s %s %s → %s", r.ref, textutil.Clip(textutil.OneLine(r.tool), 64), w.argument(r.call), r.outcome)
	switch {
	case !r.answered:
		text += ", no result"
	case r.images > 0:
		text += ", " + textutil.Count(r.images, "image")
	default:
		text += ", " + shortSize(r.chars)
	}
	if r.runs > 1 {
		text += " ×" + strconv.Itoa(r.runs)
	}
	if r.answered && r.quoted == nil {
		r.quoted = new(r.gist())
	}
	if r.answered && *r.quoted != "" {
		text += ": " + w.relative(*r.quoted)
	}
	if f := r.failure; f != nil && f != r.call {
		text += fmt.Sprintf(" (%d failed earlier, last %s: %s)", r.failures, f.ref, textutil.Clip(w.relative(f.diagnostic()), argChars))
	}
	if r.handle != nil {
		text += "; more at " + strings.Join(r.handle.handles, " , ")
	}
	return quote(text) + "\n"
}

// gist quotes the result where that tells more than its outcome does.
func (c *call) gist() string {
	const (
		refusalChars = 80
		reportChars  = 240
		briefChars   = 80
	)
	switch {
	case len(c.handles) > 0 && c.outcome.Status != transcript.Failed:
		return ""
	case c.outcome.Status == transcript.Failed:
		return c.diagnostic()
	case c.outcome.Status == transcript.Denied:
		sentence, _, _ := strings.Cut(c.diagnostic(), ". ")
		return textutil.Clip(sentence, refusalChars)
	case c.Class == clients.Agent && c.outcome.Status == transcript.OK:
		return textutil.Clip(textutil.OneLine(textutil.Head(c.output, 2*reportChars)), reportChars)
	case (c.Class == clients.Shell || c.Class == clients.Other) && len(c.output) <= briefChars:
		return textutil.OneLine(c.output)
	case c.Class == clients.Shell && c.voice() == inOutput:
		return verdict(c.output)
	}
	return ""
}

// diagnostic says why the call failed. Handles go first, or clipping the line
// could leave part of one.
func (c *call) diagnostic() string {
	if c.why == "" {
		c.why = Diagnostic(WithoutHandles(c.output, c.handles))
	}
	return c.why
}

func (w *writer) argument(c *call) string {
	text := textutil.Clip(w.relative(c.Arg), argChars)
	if folder := strings.TrimRight(c.Folder, "/"); folder != "" && folder != "." && folder != w.folder {
		text += " (in " + textutil.Clip(path.Base(textutil.OneLine(folder)), 40) + ")"
	}
	return text
}

func shortSize(chars int) string {
	if chars < 1000 {
		return strconv.Itoa(chars)
	}
	return strconv.Itoa((chars+500)/1000) + "k"
}
