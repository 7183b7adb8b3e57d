// Package textutil cuts and frames text that came from a conversation.
package textutil

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chars counts characters, not bytes.
func Chars(s string) int { return utf8.RuneCountInString(s) }

// Head gives the first n characters of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Tail gives the last n characters of s.
func Tail(s string, n int) string {
	i := len(s)
	for ; i > 0 && n > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		i -= size
	}
	return s[i:]
}

// longestWord bounds how far Clip backs up to avoid cutting a word.
const longestWord = 120

// Clip gives at most n characters of s, and an ellipsis if it cut any. It
// backs up to the start of a name, since part of a ref or path would mislead.
func Clip(s string, n int) string {
	head := Head(s, n)
	if len(head) == len(s) {
		return s
	}
	end := len(head)
	for end > 0 && len(head)-end < longestWord && NameByte(s[end]) && NameByte(s[end-1]) {
		end--
	}
	if end == 0 || len(head)-end == longestWord {
		end = len(head)
	}
	return strings.TrimRight(s[:end], " \n") + "…"
}

// NameByte reports whether c can be part of a ref, path or identifier.
func NameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		c == '_' || c == '.' || c == '/' || c == '-'
}

// OneLine turns each run of white space into one space.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Fence labels body as chat recall and encloses it. The fence is longer than
// any run of backticks inside, so the content cannot close it and needs no
// escaping.
func Fence(body string) string {
	longest, run := 2, 0
	for i := range len(body) {
		if body[i] != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "chat recall\n" + body + "\n" + fence
}

// Printable spells out the characters that would control a terminal or reorder
// its text. Tabs and line ends stay.
func Printable(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for i, r := range s {
		switch {
		case r == '\n' || r == '\t' || r == '\r' && strings.HasPrefix(s[i:], "\r\n"):
			b.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		case unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Number writes n with commas between thousands.
func Number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count writes n and a regular noun, such as "1 line" or "1,200 lines".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}
