package recall

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

const (
	patternBytes = 1000
	contextLines = 2
	// A longer line, such as minified JSON, is shown as excerpts of its matches.
	longLineBytes  = 2000
	excerptChars   = 400
	matchesPerLine = 10000
)

// selection is the part of an event that a read asks for. The zero value is
// all of it.
type selection struct {
	first, last int // lines, from 1; zero for an open end
	pattern     string
}

func parseSelection(lines, pattern string) (selection, error) {
	s := selection{pattern: pattern}
	if lines == "" {
		return s, nil
	}
	first, last, isRange := strings.Cut(lines, ":")
	if !isRange {
		last = first
	}
	var firstOK, lastOK bool
	s.first, firstOK = parseLine(first)
	s.last, lastOK = parseLine(last)
	if !firstOK || !lastOK {
		return s, invalid("lines", "%s is not A:B, A: or :B, counting from 1", quote(lines))
	}
	if s.last != 0 && s.last < s.first {
		return s, invalid("lines", "%s ends before it starts", quote(lines))
	}
	return s, nil
}

func parseLine(s string) (line int, ok bool) {
	s = strings.TrimSpace(s)
	if s == "" {
		return 0, true
	}
	// A number that is too large comes back as the largest, which means the same.
	n, err := strconv.ParseInt(s, 10, 32)
	return int(n), n >= 1 && !errors.Is(err, strconv.ErrSyntax)
}

// compile gives nil if there is no pattern.
func (s selection) compile() (*regexp.Regexp, error) {
	if s.pattern == "" {
		return nil, nil
	}
	if len(s.pattern) > patternBytes {
		return nil, invalid("pattern", "it is longer than %d bytes", patternBytes)
	}
	re, err := regexp.Compile(s.pattern)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, invalid("pattern", `%s in %s; put \ before punctuation to match it as it is`, bad.Code, quote(bad.Expr))
	}
	return re, err
}

// firstLine is the number of the first selected line.
func (s selection) firstLine() int { return cmp.Or(s.first, 1) }

// lines gives the selected lines of text, with their line ends.
func (s selection) lines(text string) string {
	text = text[lineOffset(text, s.firstLine()-1):]
	if s.last == 0 {
		return text
	}
	return text[:lineOffset(text, s.last-s.firstLine()+1)]
}

// lineOffset gives the offset that follows the first n lines.
func lineOffset(text string, n int) (offset int) {
	for line := range strings.Lines(text) {
		if n--; n < 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}

// grep lists the lines that match, in the form of grep -n -C: "7:match",
// "8-context", and "--" at a gap. The first line of text is numbered first.
func grep(text string, first int, re *regexp.Regexp) (listing string, matches int) {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	matched, shown := make([]bool, len(lines)), make([]bool, len(lines))
	for i, line := range lines {
		matched[i] = re.MatchString(line)
		if matched[i] {
			matches++
			for j := max(0, i-contextLines); j < min(len(lines), i+contextLines+1); j++ {
				shown[j] = true
			}
		}
	}

	var b strings.Builder
	for i, line := range lines {
		if !shown[i] {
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
		for _, part := range matchingParts(line, re) {
			fmt.Fprintf(&b, "%d:%s\n", first+i, part)
		}
	}
	return b.String(), matches
}

func matchingParts(line string, re *regexp.Regexp) (parts []string) {
	if len(line) <= longLineBytes {
		return []string{line}
	}
	stop := -1
	for i, m := range re.FindAllStringIndex(line, matchesPerLine+1) {
		if i == matchesPerLine {
			return append(parts, "[this line has more matches; narrow the pattern, or read it by its number]")
		}
		if m[1] > stop {
			var part string
			// Half as much again as the match leaves room for the lead-in.
			part, stop = excerpt(line, m[0], m[1], excerptChars+(m[1]-m[0])*3/2)
			parts = append(parts, part)
		}
	}
	return parts
}
