// Package terms turns text into search terms, and typed text into a query over
// them. Every database is fed the same terms, so all find the same things.
//
// A word is a run of letters and digits, or one character of a script that is
// written without spaces. A name is words joined by punctuation, such as a path.
// A term is a word without its case, accents and English ending.
package terms

import "encoding/binary"

// Version rises whenever a text would give other terms, which makes stores
// rebuild their search index.
const Version = 2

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
	s := stemmers.Get().(*stemmer)
	defer stemmers.Put(s)
	return index(text, s)
}

// index leaves the endings on if s is nil.
func index(text string, s *stemmer) []byte {
	finish := func(terms []byte, start int) []byte {
		if s != nil {
			terms = s.stemFrom(terms, start)
		}
		return append(terms, ' ')
	}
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
				seen[name], parts = true, append(parts, gap...)
				eachPart(name, func(from, to int) { parts = finish(appendPlain(parts, name[from:to]), len(parts)) })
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
		out = finish(w.appendTo(out, text), len(out))
	}
}

// joins holds the punctuation that makes words one name.
var joins = [256]bool{'.': true, '_': true, '-': true, '/': true, '\\': true, ':': true}

// appendTo is appendPlain for a word of text. Most words are ASCII and fit in 16
// bytes, which lose their case at once: small letters and digits have bit 5 set.
func (w word) appendTo(dst []byte, text string) []byte {
	const width, bit5 = 16, 0x2020202020202020
	if !w.ascii || w.to-w.from > width || len(text)-w.from < width {
		return appendPlain(dst, text[w.from:w.to])
	}
	end, block := len(dst)+w.to-w.from, []byte(text[w.from:w.from+width])
	dst = binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(block)|bit5)
	return binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(block[8:])|bit5)[:end]
}
