package redact

import "strings"

// escapeSpellings are the ways that ESC is written after a backslash.
var escapeSpellings = []string{"u001b", "u001B", "x1b", "x1B", "033", "e"}

// colour holds the bytes of a terminal's colour code, between ESC and m.
var (
	colour     = classOf(digits + ";[")
	parameters = classOf(digits + ";:?")
)

// withoutColour takes out a terminal's control sequences, escaped or not.
func withoutColour(s string) (plain string, gaps []gap) {
	var b strings.Builder
	done := 0
	for i := 0; ; i++ {
		n := strings.IndexByte(s[i:], '[')
		if n < 0 {
			break
		}
		i += n
		before, ok := cutEscape(s[done:i])
		if !ok {
			continue
		}
		last := parameters.skip(s, i+1)
		if !letter.has(s, last) {
			continue
		}
		// tput resets the character set along with the colour.
		if rest, reset := strings.CutSuffix(before, "(B"); reset {
			if rest, ok := cutEscape(rest); ok {
				before = rest
			}
		}
		if done == 0 {
			b.Grow(len(s))
		}
		b.WriteString(before)
		done, i = last+1, last
		gaps = append(gaps, gap{b.Len(), done - b.Len()})
	}
	if done == 0 {
		return s, nil
	}
	b.WriteString(s[done:])
	return b.String(), gaps
}

// cutEscape takes an ESC from the end of s.
func cutEscape(s string) (before string, ok bool) {
	if before, ok := strings.CutSuffix(s, "\x1b"); ok {
		return before, true
	}
	for _, spelling := range escapeSpellings {
		if before, ok := strings.CutSuffix(s, spelling); ok && backslash.has(before, len(before)-1) {
			return before[:backslash.skipBack(before, len(before))], true
		}
	}
	return strings.CutSuffix(s, "^[")
}
