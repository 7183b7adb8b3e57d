package terms

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class is a kind of character. Each is one bit, so a word's classes add up.
type class uint8

const (
	separator class = 1 << iota
	lower
	upper
	caseless
	single // a word by itself

	inWord = lower | upper | caseless
)

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func classOf(r rune) class {
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark), unicode.Is(unicode.Variation_Selector, r):
		return separator
	case r == 'ー' || r == 'ｰ' || unicode.In(r, unspaced...):
		return single
	}
	return caseless
}

// asciiClass has no class for the bytes of other characters.
var asciiClass = func() (table [256]class) {
	for r := range rune(utf8.RuneSelf) {
		table[r] = classOf(r)
	}
	return table
}()

// knownClass remembers classOf, which searches up to 14 of Unicode's tables.
var knownClass [1 << 16]atomic.Uint32

func classAt(text string, i int) (c class, size int) {
	c = asciiClass[text[i]]
	if c != 0 {
		return c, 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	if int(r) >= len(knownClass) {
		return classOf(r), size
	}
	c = class(knownClass[r].Load())
	if c == 0 {
		c = classOf(r)
		knownClass[r].Store(uint32(c))
	}
	return c, size
}

// A word is a span of text.
type word struct {
	from, to int
	camel    bool // it may have parts
	ascii    bool
}

// nextWord gives the first word from i on, or an empty one at the end of text.
// All stored text passes through here, so ASCII has loops of its own.
func nextWord(text string, i int) word {
	for i < len(text) && asciiClass[text[i]] == separator && text[i] != escape {
		i++
	}
	if i < len(text) && asciiClass[text[i]]&inWord != 0 {
		from, later := i, class(0)
		for i++; i < len(text) && asciiClass[text[i]]&inWord != 0; i++ {
			later |= asciiClass[text[i]]
		}
		if i == len(text) || text[i] < utf8.RuneSelf {
			return word{from, i, isCamel(asciiClass[text[from]], later), true}
		}
		i = from
	}
	return nextAnyWord(text, i)
}

func nextAnyWord(text string, i int) word {
	for i < len(text) {
		from := i
		first, size := classAt(text, i)
		i += size
		switch {
		case text[from] == escape:
			i += controlLength(text[i:])
		case first == single:
			// A character may be written in pieces, as macOS does in the names of files.
			for i < len(text) && text[i] >= utf8.RuneSelf {
				next := norm.NFKC.PropertiesString(text[i:])
				if c, _ := classAt(text, i); next.BoundaryBefore() || c == separator {
					break
				}
				i += next.Size()
			}
			return word{from: from, to: i}
		case first != separator:
			var c, later class
			for ; i < len(text); i, later = i+size, later|c {
				c, size = classAt(text, i)
				if c&inWord == 0 {
					break
				}
			}
			return word{from: from, to: i, camel: isCamel(first, later)}
		}
	}
	return word{from: i, to: i}
}

func isCamel(first, later class) bool { return (first&lower|later)&(lower|upper) == lower|upper }

const escape = '\x1b'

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

// eachWord visits the span of every word.
func eachWord(text string, visit func(from, to int)) {
	for w := nextWord(text, 0); w.from < w.to; w = nextWord(text, w.to) {
		visit(w.from, w.to)
	}
}

// eachPart is eachWord with camelCase split: parseHTTPReply has three parts.
func eachPart(text string, visit func(from, to int)) {
	for w := nextWord(text, 0); w.from < w.to; w = nextWord(text, w.to) {
		from, previous := w.from, separator
		for i := from; w.camel && i < w.to; {
			c, size := classAt(text, i)
			if c == upper && i > from && (previous == lower || startsLower(text[i+size:w.to])) {
				visit(from, i)
				from = i
			}
			previous, i = c, i+size
		}
		visit(from, w.to)
	}
}

func startsLower(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(r)
}
