package tokens

import (
	"strings"
	"sync"
)

// perToken is the number of cost units in a token.
const perToken = 100

// pairCosts[a][b] is what byte b costs after byte a. A tokenizer cuts where the
// kind of character changes and inside unusual words, and a pair shows both.
var pairCosts = sync.OnceValue(func() *[256][256]uint16 {
	var table [256][256]uint16
	for a := range table {
		for b := range table[a] {
			table[a][b] = cost(byte(a), byte(b))
		}
	}
	return &table
})

// followers lists, for each letter, those that commonly follow it in English.
var followers = strings.Fields(`
	a:bcdfgiklmnprstuvwy b:aeijlorsu c:acehiklorstuy d:adegilorsuy e:abcdefghilmnopqrstuvwxy
	f:aefilortuy g:aeghilnorsu h:aeiorstuy i:abcdefgklmnoprstvxz j:eu k:adeinst
	l:adefilopstuvy m:abeimopsu n:acdefgiklmnopstuvy o:abcdefgijklmnoprstuvw p:adehiloprstuy
	q:u r:acdefgiklmnoprstuvwy s:acefhiklmopstuwy t:acehiloprstuwy u:abcdegilmnprst v:aeio
	w:aehinors x:aceipt y:eilnopst z:aei`)

// cost holds a least-squares fit to o200k counts of agent transcripts and of
// dense and non-English text, raised a little so that errors fall on the safe side.
func cost(a, b byte) uint16 {
	switch {
	case b >= 0x80:
		return multibyteCost(a, b)
	case isLetter(b):
		return letterCost(a, b)
	case isDigit(b) && isDigit(a):
		return 34
	case isDigit(b) && a == ' ':
		return 187
	case isDigit(b):
		return 115
	case isBlank(b) && a == b:
		return 5
	case isBlank(b) && a == '\n':
		return 85
	case b == ' ':
		return 39
	case (b == '\n' || b == '\r') && (isMark(a) || a == '\n' || a == '\r'):
		return 0
	case !isMark(b):
		return 79
	case a == b:
		return 7
	case isMark(a) && strings.IndexByte(`"\':,;(){}[]\/.`, a) >= 0 && strings.IndexByte(`"\':,;(){}[]\/.`, b) >= 0:
		return 7
	case isMark(a):
		return 64
	case a == ' ':
		return 56
	}
	return 84
}

func letterCost(a, b byte) uint16 {
	switch {
	case isDigit(a):
		return 64
	case a == ' ':
		return 52
	case strings.IndexByte(`_./-(\`, a) >= 0: // these often join the word
		return 53
	case isMark(a):
		return 98
	case !isLetter(a):
		return 58
	case !isUpper(a) && isUpper(b):
		return 83
	}
	common := strings.IndexByte(followers[a|0x20-'a'][2:], b|0x20) >= 0
	switch {
	case common && isUpper(b):
		return 10
	case common:
		return 4
	case isUpper(b):
		return 95
	}
	return 90
}

// multibyteCost charges a character at its second byte, where its script is known.
func multibyteCost(a, b byte) uint16 {
	switch {
	case b >= 0xC0, a >= 0x80 && a < 0xC0:
		return 0
	case a < 0x80: // not UTF-8
		return perToken
	case a < 0xCE: // accented Latin, combining marks
		return 103
	case a < 0xD0: // Greek
		return 38
	case a < 0xDC: // Cyrillic, Hebrew, Arabic
		return 32
	case a == 0xE0 && b >= 0xB8: // Thai, and its rarer neighbours
		return 44
	case a == 0xE0: // Indic scripts
		return 30
	case a == 0xE2 && (b == 0x94 || b == 0x95): // box drawing
		return 12
	case a == 0xE2 && b <= 0x86: // dashes, quotes, arrows
		return 113
	case a == 0xE3 && b <= 0x83: // kana, CJK punctuation
		return 56
	case marksTraditional(a, b):
		return 220
	case a >= 0xE4 && a <= 0xE9: // Han
		return 90
	case a >= 0xEA && a <= 0xED: // Hangul
		return 46
	case a == 0xEF, a == 0xE1 && b >= 0xB8: // full-width forms, Vietnamese
		return 128
	case a == 0xF0 && b == 0x9F: // emoji
		return 240
	case a >= 0xF0:
		return 400
	}
	return 250
}

// marksTraditional reports whether a character that opens with these bytes has a
// radical, such as 言 or 金, that simplified Chinese writes another way. Traditional
// text costs more throughout, and these characters pay for the rest of it.
func marksTraditional(a, b byte) bool {
	first := rune(a&0x0F)<<12 | rune(b&0x3F)<<6
	for _, span := range [][2]rune{{0x7D00, 0x7E80}, {0x8A00, 0x8B80}, {0x8CC0, 0x8D00}, {0x8F00, 0x8F40}, {0x9200, 0x9480}, {0x9580, 0x95C0}, {0x9800, 0x9840}} {
		if a&0xF0 == 0xE0 && span[0] <= first && first < span[1] {
			return true
		}
	}
	return false
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isUpper(c &^ 0x20) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isMark(c byte) bool   { return ' ' < c && c < 0x7F && !isLetter(c) && !isDigit(c) }
