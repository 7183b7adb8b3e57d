package redact

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Known is the secrets that were seen in some texts. It finds them again where
// their place no longer gives them away, as in a list of names that was drawn
// from those texts under older rules. The zero value knows none.
type Known struct {
	kinds    map[string]string
	replacer *strings.Replacer
}

// Learn notes the secrets of s, apart from those that could be ordinary words.
func (k *Known) Learn(s string) {
	for _, sp := range find(s) {
		value, _ := withoutColour(s[sp.start:sp.end])
		k.note(value, sp.kind)
		// A list of names may hold a piece of it.
		for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return r > 0x7f || !urlSafe[r] }) {
			if isRandom(piece) {
				k.note(piece, sp.kind)
			}
		}
	}
}

func (k *Known) note(value, kind string) {
	if len(value) < 8 || !isMadeUp(value) {
		return
	}
	if k.kinds == nil {
		k.kinds = map[string]string{}
	}
	k.kinds[strings.Clone(value)], k.replacer = kind, nil
}

// Replace puts a marker in place of each known secret in s.
func (k *Known) Replace(s string) string {
	if k.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
		for _, value := range slices.SortedFunc(maps.Keys(k.kinds), longestFirst) {
			pairs = append(pairs, value, marker+k.kinds[value]+"]")
		}
		k.replacer = strings.NewReplacer(pairs...)
	}
	return k.replacer.Replace(s)
}
