package recall

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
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
func (s selection) compile() (*pattern, error) {
	if s.pattern == "" {
		return nil, nil
	}
	return compilePattern(s.pattern)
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
