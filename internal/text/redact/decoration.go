package redact

import (
	"strconv"
	"strings"
)

// A gap is where bytes were taken out of a text.
type gap struct {
	at      int // in the plain text
	removed int // bytes, here and at all earlier gaps
}

// find gives the secrets of s, in order. Codes and escapes can stand anywhere,
// even inside a name, so the rules read s without them.
func find(s string) []span {
	uncoloured, codes := withoutColour(s)
	plain, escapes := withPunctuation(uncoloured)
	// An escape goes with its character. The codes on either side of a secret
	// stay, and those inside it go.
	return restore(restore(scan(plain), escapes, true), codes, false)
}

// restore moves spans to their places in the text that the gaps were cut from.
func restore(spans []span, gaps []gap, withGapAtEnd bool) []span {
	removed := 0
	place := func(i int, pastGap bool) int {
		for len(gaps) > 0 && (gaps[0].at < i || gaps[0].at == i && pastGap) {
			removed, gaps = gaps[0].removed, gaps[1:]
		}
		return i + removed
	}
	for i, sp := range spans {
		spans[i].start = place(sp.start, true)
		spans[i].end = place(sp.end, withGapAtEnd)
	}
	return spans
}

// withPunctuation decodes the escapes, such as \u0026, with which the encoders
// of Go, Java and .NET make JSON safe for HTML.
func withPunctuation(s string) (plain string, gaps []gap) {
	const opening, size = `\u00`, len(`\u0026`)
	var b strings.Builder
	done := 0
	for i := 0; ; i += len(opening) {
		n := strings.Index(s[i:], opening)
		if n < 0 || i+n+size > len(s) {
			break
		}
		i += n
		code := s[i+len(opening) : i+size]
		if !hexadecimal.all(code) {
			continue
		}
		c, _ := strconv.ParseUint(code, 16, 8) // two hexadecimal digits cannot fail
		switch c {
		case '"': // it stays escaped, so that it does not end the string around it
			b.WriteString(s[done : i+1])
		case '&', '<', '>', '\'', '=', '+':
			b.WriteString(strings.TrimRight(s[done:i], `\`))
		default:
			continue
		}
		b.WriteByte(byte(c))
		done = i + size
		gaps = append(gaps, gap{b.Len(), done - b.Len()})
	}
	if done == 0 {
		return s, nil
	}
	b.WriteString(s[done:])
	return b.String(), gaps
}
