package terms

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A fold appends the term of a word. Each of the three adds to the one before.
type fold func(dst []byte, word string) []byte

// appendLower appends word without its case. It gave the terms of version 1.
func appendLower(dst []byte, word string) []byte {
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

// appendPlain also drops accents, and spells alike what Unicode can spell in
// several ways.
func appendPlain(dst []byte, word string) []byte {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return appendLower(dst, word)
	}
	plain := strings.Map(func(r rune) rune {
		// Other scripts' marks are parts of letters. A decomposition may hold spaces.
		const firstAccent, lastAccent = 0x300, 0x36f
		if firstAccent <= r && r <= lastAccent || !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			return -1
		}
		return r
	}, norm.NFKD.String(word))
	if plain == "" {
		return appendLower(dst, word)
	}
	return appendLower(dst, norm.NFC.String(plain))
}

const (
	// A word outside these lengths is no English word with an ending.
	minStemBytes, maxStemBytes = 3, 40
	mostKnownStems             = 1 << 16
)

// A stemmer remembers its answers, since a text repeats its words and the
// algorithm costs far more than a lookup.
type stemmer struct {
	env   *snowballstem.Env
	known map[string]string
}

var stemmers = sync.Pool{New: func() any { return &stemmer{snowballstem.NewEnv(""), map[string]string{}} }}

// appendStem also drops an English ending.
func appendStem(dst []byte, word string) []byte {
	s := stemmers.Get().(*stemmer)
	defer stemmers.Put(s)
	return s.stemFrom(appendPlain(dst, word), len(dst))
}

// stemFrom puts the stem in place of the plain word that ends terms.
func (s *stemmer) stemFrom(terms []byte, start int) []byte {
	word := terms[start:]
	if len(word) < minStemBytes || len(word) > maxStemBytes || !onlyLetters(word) {
		return terms
	}
	stem, ok := s.known[string(word)]
	if !ok {
		if len(s.known) == mostKnownStems {
			clear(s.known)
		}
		key := string(word)
		s.env.SetCurrent(key)
		english.Stem(s.env)
		stem = s.env.Current()
		s.known[key] = stem
	}
	return append(terms[:start], stem...)
}

func onlyLetters(word []byte) bool {
	for _, c := range word {
		if c < 'a' || c > 'z' {
			return false
		}
	}
	return true
}
