package recall

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	contextLines = 2
	// A longer line, such as minified JSON, is shown as excerpts of its matches.
	longLineBytes  = 2000
	excerptChars   = 400
	matchesPerLine = 10000

	// A search may take grepTime, and a little more for each byte, which an
	// ordinary pattern needs on a very large text.
	grepTime        = 2 * time.Second
	grepTimePerByte = 250 * time.Nanosecond
)

var errSlowPattern = invalid("pattern",
	"it takes too long on this text; search for a plain word, whose surroundings are shown anyway, or choose fewer lines")

// grep lists the lines that match, in the form of grep -n -C: "7:match",
// "8-context", and "--" at a gap. The first line of text is numbered first.
// It gives all of the listing or an error, so that its pages always join.
func grep(ctx context.Context, text string, first int, p *pattern) (listing string, matches int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, grepTime+time.Duration(len(text))*grepTimePerByte, errSlowPattern)
	defer cancel()
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	matched, shown := make([]bool, len(lines)), make([]bool, len(lines))
	for i := 0; i < len(lines) && ctx.Err() == nil; i++ {
		matched[i] = p.matches(ctx, lines[i])
		if matched[i] {
			matches++
			for j := max(0, i-contextLines); j < min(len(lines), i+contextLines+1); j++ {
				shown[j] = true
			}
		}
	}

	var b strings.Builder
	for i, line := range lines {
		if !shown[i] || ctx.Err() != nil {
			continue
		}
		if b.Len() > 0 && !shown[i-1] {
			b.WriteString("--\n")
		}
		if !matched[i] {
			start, _ := excerpt(line, 0, 0, excerptChars)
			fmt.Fprintf(&b, "%d-%s\n", first+i, start)
			continue
		}
		for _, part := range matchingParts(ctx, line, p) {
			fmt.Fprintf(&b, "%d:%s\n", first+i, part)
		}
	}
	if errors.Is(context.Cause(ctx), errSlowPattern) {
		return "", 0, errSlowPattern
	}
	return b.String(), matches, ctx.Err()
}

func matchingParts(ctx context.Context, line string, p *pattern) (parts []string) {
	if len(line) <= longLineBytes {
		return []string{line}
	}
	stop := -1
	for from, found := 0, 0; ; found++ {
		start, end, ok := p.find(ctx, line, from)
		if !ok {
			return parts
		}
		if found == matchesPerLine {
			return append(parts, "[this line has more matches; narrow the pattern, or read it by its number]")
		}
		if end > stop {
			start = max(start, min(from, stop)) // a lead may reach back into what was shown
			var part string
			// Half as much again as the match leaves room for the lead-in.
			part, stop = excerpt(line, start, end, excerptChars+(end-start)*3/2)
			parts = append(parts, part)
		}
		from = max(end, nextChar(line, from))
	}
}
