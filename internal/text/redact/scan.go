package redact

import (
	"bytes"
	"slices"
	"strings"
)

// window is how much of a candidate a rule reads before it decides. Only an
// accepted candidate is read to its end, which keeps the scan linear.
const window = 128

// A rule looks for a secret where its literal occurs, in either case.
type rule struct {
	literal string
	match   func(s string, at int) span // nil for private keys, which span lines
}

// rulesAt maps the gram of a literal's first three bytes to a group of rules.
// Group 0 is empty.
var rulesAt, ruleGroups = indexRules()

func indexRules() (at *[1 << 15]uint8, groups [][]rule) {
	rules := []rule{
		{"PRIVATE KEY", nil},
		{"eyJ", jwt},
		{"://", urlPassword},
		{"@tcp(", dataSourcePassword},
		{"bearer ", bearer},
		{"identified ", identifiedBy},
	}
	for _, port := range []string{":543", ":15432:", ":25432:", ":55432:", ":6432:", ":6543:", ":25060:", ":26257:", ":*:"} {
		rules = append(rules, rule{port, pgpass})
	}
	for _, p := range programs {
		rules = append(rules, rule{p.name, p.match})
	}
	for _, f := range keyFormats {
		rules = append(rules, rule{f.prefix, f.match})
	}
	for _, word := range nameWords {
		rules = append(rules, rule{word, assignment})
	}
	at, groups = new([1 << 15]uint8), make([][]rule, 1)
	for _, r := range rules {
		g := shift(shift(shift(0, r.literal[0]), r.literal[1]), r.literal[2])
		if at[g] == 0 {
			at[g] = uint8(len(groups))
			groups = append(groups, nil)
		}
		groups[at[g]] = append(groups[at[g]], r)
	}
	return at, groups
}

// shift adds c to a gram: the low five bits, which ignore case, of three bytes.
func shift(gram uint, c byte) uint { return (gram<<5 | uint(c&31)) & (1<<15 - 1) }

// nextCandidate gives the first place from i on where a literal may start, and
// the rules to try there, or no rules at the end of s.
func nextCandidate(s string, i int) (int, []rule) {
	if i+3 > len(s) {
		return 0, nil
	}
	at, gram := rulesAt, shift(shift(0, s[i]), s[i+1])
	for i += 2; i < len(s); i++ {
		gram = shift(gram, s[i])
		if at[gram] != 0 {
			return i - 2, ruleGroups[at[gram]]
		}
	}
	return 0, nil
}

// scan gives the secrets of a text that has no colour codes, in order.
func scan(s string) (spans []span) {
	done := 0   // rules never look behind the last secret, so spans are disjoint
	fenced := 0 // the last private-key fence; no key body reaches back past it
	for i, rules := nextCandidate(s, 0); rules != nil; i, rules = nextCandidate(s, max(i+1, done)) {
		for _, r := range rules {
			if !hasPrefixFold(s[i:], r.literal) {
				continue
			}
			if r.match == nil {
				spans, fenced = privateKey(spans, s, max(done, fenced), i)
			} else if sp := r.match(s[done:], i-done); sp.kind != "" && !inMarker(s, done+sp.start) {
				spans = append(spans, span{done + sp.start, done + sp.end, sp.kind})
			}
			if n := len(spans); n > 0 && spans[n-1].end > done {
				done = spans[n-1].end
				break
			}
		}
	}
	return spans
}

// inMarker reports whether s[i] is the kind in an earlier redaction's marker.
func inMarker(s string, i int) bool { return strings.HasSuffix(s[:i], marker) }

// clip cuts s one window after i.
func clip(s string, i int) string { return s[:min(len(s), i+window)] }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && s[0]|0x20 == prefix[0]|0x20 && strings.EqualFold(s[:len(prefix)], prefix)
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && hasPrefixFold(s[len(s)-len(suffix):], suffix)
}

// containsFold reports whether the first window of s holds one of the lower-case words.
func containsFold(s string, words ...string) bool {
	var buf [window]byte
	folded := buf[:copy(buf[:], s)]
	for i, c := range folded {
		if upper[c] {
			folded[i] |= 0x20
		}
	}
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(folded, []byte(word)) })
}

// startsWord reports whether s[i] begins a word, and is not merely a place
// inside an identifier or a stretch of base64.
func startsWord(s string, i int) bool {
	if i > 1 && s[i-1] == '-' && digit[s[i-2]] && startsLine(s, i) {
		return true // grep's line of context, as in app.env-12-
	}
	if i > 0 && (s[i-1] == '-' || s[i-1] == '_') {
		i-- // a diff's minus, or a shell default
	}
	return !urlSafe.has(s, i-1) ||
		backslash.has(s, i-2) || // \n
		i >= 3 && s[i-3] == '%' || // %20
		i >= 6 && s[i-6:i-4] == `\u` ||
		s[i-1] == 'm' && colour.has(s, i-2) && strings.Contains(s[colour.skipBack(s, i-1):i], "[")
}
