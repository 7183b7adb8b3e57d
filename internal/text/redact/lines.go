package redact

import "strings"

// Rules see lines as the file had them. A line may end in a line feed, in an
// escaped one, or where its string ends in a list of lines. Before it may stand
// a gutter: a line number, a file's name, a diff's sign or a log's prefix.

var (
	gutter     = classOf(digits + " \t-+:|>#→│")
	fileName   = classOf(alnums + "./_-@~")
	whitespace = classOf(" \t\r\n")
)

// startsLine reports whether only indentation and a gutter precede s[i].
func startsLine(s string, i int) bool {
	from := gutterStart(s, i)
	if followsBreak(s, from) {
		return true
	}
	name, marks := fileName.skipBack(s, from), s[from:i]
	// grep puts its marks right after a file's name, and a log may pad its bar.
	grepped := strings.ContainsAny(marks, ":-") && !blank[marks[0]] && (strings.ContainsAny(s[name:from], "./") || digit.count(marks) > 0)
	named := grepped || strings.Contains(marks, "|")
	// The n of an escaped line feed reads as the start of the name.
	return named && (followsBreak(s, gutterStart(s, name)) || name < from && followsBreak(s, name+1))
}

func gutterStart(s string, i int) int {
	for limit := i - window; i > limit; {
		i = gutter.skipBack(s, i)
		if !backslash.has(s, i-2) || s[i-1] != 't' {
			break
		}
		i = backslash.skipBack(s, i-1)
	}
	return i
}

func followsBreak(s string, i int) bool {
	if i == 0 || s[i-1] == '\n' || s[i-1] == 'n' && backslash.has(s, i-2) {
		return true
	}
	if s[i-1] != '"' {
		return false
	}
	// A string that is a whole document, a list's element or a key's value.
	i = whitespace.skipBack(s, backslash.skipBack(s, i-1))
	return i == 0 || s[i-1] == '[' || (s[i-1] == ',' || s[i-1] == ':') && i > 1 && s[i-2] == '"'
}

func endsLine(s string, i int) bool {
	i = blank.skip(clip(s, i), i)
	return i == len(s) || lineEnd[s[i]] || s[i] == '#'
}

// column gives how far s[i] is from the start of its line, or -1 if that is over a window.
func column(s string, i int) int {
	for n := range min(i, window) + 1 {
		if followsBreak(s, i-n) {
			return n
		}
	}
	return -1
}

// pastComment gives the end of the line if only a comment follows s[i], or else i.
func pastComment(s string, i int) int {
	if sign := wordGap.skip(s, i); strings.HasPrefix(s[sign:], "#") {
		return endOfLine(s, sign)
	}
	return i
}

func endOfLine(s string, i int) int {
	for i < len(s) && breakAt(s, i) == 0 {
		i = max(i+1, backslash.skip(s, i))
	}
	return i
}

// breakAt gives the length of the line break at s[i], or 0.
func breakAt(s string, i int) int {
	j := backslash.skip(s, i)
	switch {
	case j == len(s):
	case s[j] == '\n' && j == i, s[j] == 'n' && j > i:
		return j + 1 - i
	case strings.HasPrefix(s[j:], `",`):
		if open := backslash.skip(s, whitespace.skip(s, j+2)); strings.HasPrefix(s[open:], `"`) {
			return open + 1 - i
		}
	}
	return 0
}

// lineTail holds what may follow the last word of a line.
var lineTail = classOf(" \t\r,\\" + quoting)

// nextLine gives the first window of the line after s[i], if nothing but
// punctuation is left of this one. Otherwise it gives an empty range.
func nextLine(s string, i int) (start, end int) {
	s = clip(s, i+window)
	for limit := min(len(s), i+24); i < limit; i++ {
		if n := breakAt(s, i); n > 0 {
			return i + n, endOfLine(s, i+n)
		}
		if !lineTail[s[i]] && (s[i] != 'r' || !backslash.has(s, i-1)) {
			break
		}
	}
	return 0, 0
}

var wordGap = classOf(" \t,\\" + quoting)

// wordBefore gives the word that precedes s[i] in a command or a list of
// arguments, and where it starts.
func wordBefore(s string, i int) (word string, start int) {
	end := wordGap.skipBack(s, i)
	start = fileName.skipBack(s, end)
	if backslash.has(s, start-1) && start < end {
		start++ // the n of \n
	}
	start = withoutSign(s, start, end)
	return s[start:end], start
}
