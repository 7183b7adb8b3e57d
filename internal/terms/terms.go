// Package terms turns text into search terms, and typed text into a query over
// them. Every database is fed the same terms, so all find the same things.
//
// A word is a run of letters and digits, or one character of a script that is
// written without spaces. A name is words joined by punctuation, such as a path.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Version rises whenever a text would give other terms, which makes stores
// rebuild their search index.
const Version = 1

const (
	// A SHA-256 in hex fits. Longer words are cut, in text and queries alike.
	maxTermBytes = 64
	// Anything longer is encoded data, whose changes of case mean nothing.
	maxNameBytes = 400
	// gap is a term that no query holds, so no phrase matches across it.
	gap = "· "
)

// Index gives the terms of text, each followed by a space. First come its
// words in order, so that a phrase matches in any case. Then each name that
// has camelCase in it follows once more, in parts.
func Index(text string) []byte {
	out := make([]byte, 0, len(text)+len(text)/8+1)
	var parts []byte
	seen := map[string]bool{}
	start, end, mixed := 0, 0, false
	endName := func() {
		if name := text[start:end]; mixed && len(name) <= maxNameBytes && !seen[name] {
			seen[name] = true
			parts = append(parts, gap...)
			eachPart(name, func(from, to int) { parts = append(appendTerm(parts, name[from:to]), ' ') })
		}
	}
	eachWord(text, func(from, to int, camel bool) {
		if from != end+1 || strings.IndexByte(`._-/\:`, text[end]) < 0 {
			endName()
			start, mixed = from, false
		}
		end, mixed = to, mixed || camel
		out = append(appendTerm(out, text[from:to]), ' ')
	})
	endName()
	return append(out, parts...)
}

type class uint8

const (
	separator class = iota
	lower
	upper
	caseless
	single // a word by itself
)

var asciiClass = func() (table [utf8.RuneSelf]class) {
	for c := range 26 {
		table['a'+c], table['A'+c] = lower, upper
	}
	for c := range 10 {
		table['0'+c] = caseless
	}
	return table
}()

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func classAt(text string, i int) (c class, size int) {
	if text[i] < utf8.RuneSelf {
		return asciiClass[text[i]], 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	switch {
	case unicode.IsLower(r):
		return lower, size
	case unicode.IsUpper(r):
		return upper, size
	case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark), unicode.Is(unicode.Variation_Selector, r):
		return separator, size
	case r == 'ー' || r == 'ｰ' || unicode.In(r, unspaced...):
		return single, size
	}
	return caseless, size
}

// eachWord visits the span of every word, and says whether it may have parts.
func eachWord(text string, visit func(from, to int, camel bool)) {
	for i := 0; i < len(text); {
		c, size := classAt(text, i)
		from := i
		i += size
		switch c {
		case separator:
			if text[from] == '\x1b' {
				i += controlLength(text[i:])
			}
		case single:
			visit(from, i, false)
		default:
			hasLower, innerUpper := c == lower, false
			for ; i < len(text); i += size {
				if b := text[i]; 'a' <= b && b <= 'z' {
					hasLower, size = true, 1
					continue
				}
				if c, size = classAt(text, i); c == separator || c == single {
					break
				}
				hasLower, innerUpper = hasLower || c == lower, innerUpper || c == upper
			}
			visit(from, i, hasLower && innerUpper)
		}
	}
}

// controlLength measures the rest of a terminal's colour code, whose last
// letter would otherwise stick to the next word.
func controlLength(s string) int {
	codes, ok := strings.CutPrefix(s, "[")
	rest := strings.TrimLeft(codes, "0123456789;?")
	if !ok || rest == "" || rest[0] < '@' || rest[0] > '~' {
		return 0
	}
	return len(s) - len(rest) + 1
}

// eachPart is eachWord with camelCase split: parseHTTPReply has three parts.
func eachPart(text string, visit func(from, to int)) {
	eachWord(text, func(from, to int, camel bool) {
		previous := separator
		for i := from; camel && i < to; {
			c, size := classAt(text, i)
			next := separator
			if i+size < to {
				next, _ = classAt(text, i+size)
			}
			if c == upper && i > from && (previous == lower || next == lower) {
				visit(from, i)
				from = i
			}
			previous, i = c, i+size
		}
		visit(from, to)
	})
}

// appendTerm appends word without its case.
func appendTerm(dst []byte, word string) []byte {
	limit := len(dst) + maxTermBytes
	for _, r := range word {
		switch {
		case len(dst) >= limit:
			return dst
		case r >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
		case 'A' <= r && r <= 'Z':
			dst = append(dst, byte(r)+'a'-'A')
		default:
			dst = append(dst, byte(r))
		}
	}
	return dst
}
