package clients

import (
	"slices"
	"strings"
)

const space = " \t\r\n"

// set holds words, written as one string with white space between them.
type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func (s set) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}

func hasPrefix(s string, prefixes ...string) bool {
	_, ok := cutPrefix(s, prefixes...)
	return ok
}

// cutPrefix removes the first of prefixes that s starts with.
func cutPrefix(s string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(s, prefix); ok {
			return rest, true
		}
	}
	return s, false
}

func contains(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// between gives the text from the first start to the next end, or "".
func between(s, start, end string) string {
	_, rest, _ := strings.Cut(s, start)
	if inner, _, ok := strings.Cut(rest, end); ok {
		return inner
	}
	return ""
}

// element gives the trimmed content of the first <tag> element, or "".
func element(s, tag string) string {
	return strings.TrimSpace(between(s, "<"+tag+">", "</"+tag+">"))
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return strings.TrimSuffix(line, "\r")
}

// cutLastLine splits off the last line that is not blank.
func cutLastLine(s string) (before, line string) {
	s = strings.TrimRight(s, space)
	i := strings.LastIndexByte(s, '\n')
	return strings.TrimRight(s[:i+1], "\r\n"), s[i+1:]
}

// leading gives the longest prefix of s whose bytes all pass keep.
func leading(s string, keep func(byte) bool) string {
	n := 0
	for n < len(s) && keep(s[n]) {
		n++
	}
	return s[:n]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isName(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }

// distinct drops empty and repeated items, and keeps the order.
func distinct(items []string) []string {
	var out []string
	seen := set{"": true}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			out = append(out, item)
		}
	}
	return out
}
