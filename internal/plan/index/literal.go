package index

import (
	"iter"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const (
	shortestLiteral = 8
	longestLiteral  = 160
)

// nameBytes is textutil.NameByte as a table, which spares each byte its branches.
var nameBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = textutil.NameByte(byte(c))
	}
	return table
}()

// literals yields the exact names in text that an agent may type again: paths,
// identifiers, hashes, URLs and flags.
func literals(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(text); i++ {
			if !nameBytes[text[i]] {
				continue
			}
			if n := markupAt(text, i); n > 0 {
				i += n - 1
				continue
			}
			start := i
			i = nameEnd(text, i)
			if strings.HasPrefix(text[i:], "://") {
				i = nameEnd(text, i+1)
				if i+1 < len(text) && text[i] == ':' && isDigit(text[i+1]) {
					i = nameEnd(text, i+1)
				}
			}
			if i-start < shortestLiteral || isEncodedPart(text, start, i) {
				continue
			}
			if start > 0 && (text[start-1] == '~' && text[start] == '/' ||
				text[start-1] == '@' && (start == 1 || !textutil.NameByte(text[start-2]))) {
				start--
			}
			if name := tidy(text[start:i]); isLiteral(name) && !yield(name) {
				return
			}
		}
	}
}

// markupAt gives the length of what would pass for the start of a name at i,
// and is the rest of a \u escape, a terminal's colour code or a closing tag.
func markupAt(text string, i int) int {
	before, rest := text[:i], text[i:]
	switch {
	case rest[0] == 'u' && strings.HasSuffix(before, `\`) && len(rest) >= 5 && strings.Trim(rest[1:5], "0123456789abcdefABCDEF") == "":
		return 5
	case strings.HasSuffix(before, "\x1b["):
		return min(len(rest), len(rest)-len(strings.TrimLeft(rest, "0123456789;"))+1)
	case rest[0] == '/' && strings.HasSuffix(before, "<"):
		if end := nameEnd(rest, 0); strings.HasPrefix(rest[end:], ">") && !strings.Contains(rest[1:end], "/") {
			return end
		}
	}
	return 0
}

// isEncodedPart spots a piece of an escaped URL or of base64, such as a cursor.
func isEncodedPart(text string, start, end int) bool {
	const shortestBase64 = 16
	before, after := text[max(0, start-1):start], text[end:]
	padded := strings.HasPrefix(after, "=") && (len(after) == 1 || !textutil.NameByte(after[1]))
	return before == "%" || end-start >= shortestBase64 && (before == "+" || padded || strings.HasPrefix(after, "+")) &&
		!strings.ContainsAny(text[start:end], "._-") && strings.ContainsAny(text[start:end], "0123456789")
}

func nameEnd(text string, i int) int {
	for i < len(text) && nameBytes[text[i]] {
		i++
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// tidy takes off what stuck to a name: punctuation, a diff's sign or side, and the
// line numbers that grep puts around its context lines.
func tidy(name string) string {
	name = strings.TrimRight(name, "./-")
	switch {
	case strings.HasPrefix(name, "--") && !strings.HasPrefix(name, "---"):
	case strings.HasPrefix(name, "..."), strings.HasPrefix(name, "-"):
		name = strings.TrimLeft(name, ".-")
	case strings.HasPrefix(name, "//"):
		name = strings.TrimLeft(name, "/")
	case strings.HasPrefix(name, "./"), strings.HasPrefix(name, "a/"), strings.HasPrefix(name, "b/"):
		name = name[2:]
	}
	if dot := strings.IndexByte(name[min(1, len(name)):], '.'); dot >= 0 && !strings.Contains(name, "://") {
		for i := dot + 2; i < len(name); i++ {
			if name[i] == '-' && isExtension(name[:i]) {
				if rest := strings.TrimLeft(name[i+1:], "0123456789"); len(rest) < len(name)-i-1 && (rest == "" || rest[0] == '-') {
					return name[:i]
				}
			}
		}
	}
	return name
}

// isExtension reports whether name ends in a dot and a few lower-case letters.
func isExtension(name string) bool {
	stem := strings.TrimRight(name, "abcdefghijklmnopqrstuvwxyz")
	return strings.HasSuffix(stem, ".") && len(name)-len(stem) >= 1 && len(name)-len(stem) <= 5
}

// isLiteral tells a name from a word, which a model can spell unaided.
func isLiteral(name string) bool {
	if len(name) < shortestLiteral || len(name) > longestLiteral {
		return false
	}
	if name[0] == 'r' && name[1] == '-' {
		if _, isRef := transcript.ParseRef(name); isRef {
			return false
		}
	}
	for i := range len(name) {
		c := name[i]
		if c == '_' || c < 'A' || i > 0 && c <= 'Z' && name[i-1] >= 'a' {
			return true
		}
	}
	return false
}

// isMeasurement spots times and decimals, which output is full of and nobody
// types again. Plain integers may be ids, and dotted ones addresses or versions.
func isMeasurement(name string) bool {
	if !isDigit(name[0]) || strings.Trim(name, "0123456789.-TZms/") != "" {
		return false
	}
	return strings.ContainsAny(name, "-TZms/") || strings.Count(name, ".") == 1
}
