// Package terms turns text into search terms, and typed text into a query over
// them. Every database is fed the same terms, so all find the same things.
//
// A word is a run of letters and digits, or one character of a script that is
// written without spaces. A name is words joined by punctuation, such as a path.
package terms

import (
	"encoding/binary"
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
	start, end, mixed := 0, 0, false // of the current name
	for {
		w := nextWord(text, end)
		done := w.from == w.to
		joined := !done && w.from == end+1 && joins[text[end]]
		if mixed && !joined {
			if name := text[start:end]; len(name) <= maxNameBytes && !seen[name] {
				seen[name], parts = true, appendParts(parts, name)
			}
			mixed = false
		}
		if done {
			return append(out, parts...)
		}
		if !joined {
			start = w.from
		}
		end, mixed = w.to, mixed || w.camel
		out = append(w.appendTo(out, text), ' ')
	}
}

// joins holds the punctuation that makes words one name.
var joins = [256]bool{'.': true, '_': true, '-': true, '/': true, '\\': true, ':': true}

func appendParts(dst []byte, name string) []byte {
	dst = append(dst, gap...)
	eachPart(name, func(from, to int) { dst = append(appendTerm(dst, name[from:to]), ' ') })
	return dst
}

// appendTo is appendTerm for a word of text. Most words are ASCII and fit in 16
// bytes, which lose their case at once: small letters and digits have bit 5 set.
func (w word) appendTo(dst []byte, text string) []byte {
	const width, bit5 = 16, 0x2020202020202020
	if !w.ascii || w.to-w.from > width || len(text)-w.from < width {
		return appendTerm(dst, text[w.from:w.to])
	}
	end, block := len(dst)+w.to-w.from, []byte(text[w.from:w.from+width])
	dst = binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(block)|bit5)
	return binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(block[8:])|bit5)[:end]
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
