package terms

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Matches this close together fit in one snippet.
const clusterBytes = 160

// Locate gives the byte span of the query's best match in text: the query
// verbatim, or else the place where most of its words stand close together.
func (q Query) Locate(text string) (start, end int, ok bool) {
	plain := Unescape(text)
	start, ok = Verbatim(plain, q.Literal)
	if ok {
		end = start + len(q.Literal)
	} else {
		start, end, ok = densest(findClauses(plain, q.Words))
	}
	if ok {
		return escapedOffset(text, start), escapedOffset(text, end), true
	}
	start = strings.Index(text, q.Literal)
	if start < 0 || q.Literal == "" {
		return 0, 0, false
	}
	return start, start + len(q.Literal), true
}

// Verbatim finds literal in text, with its case, and not as a piece of a longer
// word.
func Verbatim(text, literal string) (start int, ok bool) {
	for literal != "" {
		i := strings.Index(text[start:], literal)
		if i < 0 {
			break
		}
		start += i
		if !insideWord(text, start) && !insideWord(text, start+len(literal)) {
			return start, true
		}
		start += len(literal)
	}
	return 0, false
}

func insideWord(text string, i int) bool {
	if i == 0 || i == len(text) {
		return false
	}
	_, size := utf8.DecodeLastRuneInString(text[:i])
	before, _ := classAt(text, i-size)
	after, _ := classAt(text, i)
	return before&inWord != 0 && after&inWord != 0
}

type match struct{ start, end, clause int }

// findClauses lists where each clause matches, in order of start.
func findClauses(text string, clauses []Clause) []match {
	var (
		found  []match
		count  int
		recent [maxPhraseTerms]struct {
			start int
			term  []byte
		}
	)
	endsHere := func(form Phrase, prefix bool) bool {
		for back := range len(form) {
			want, got := form[len(form)-1-back], recent[(count-1-back)%len(recent)].term
			if prefix && back == 0 {
				got = got[:min(len(got), len(want))]
			}
			if string(got) != want {
				return false
			}
		}
		return true
	}
	visit := func(from, to int) {
		slot := &recent[count%len(recent)]
		slot.start, slot.term = from, appendStem(slot.term[:0], text[from:to])
		count++
		for i, c := range clauses {
			for _, form := range c.Forms {
				if len(form) <= count && endsHere(form, c.Prefix) {
					found = append(found, match{recent[(count-len(form))%len(recent)].start, to, i})
				}
			}
		}
	}
	eachWord(text, visit)
	count = 0
	eachPart(text, visit)
	slices.SortFunc(found, func(a, b match) int {
		return cmp.Or(a.start-b.start, a.end-b.end, a.clause-b.clause)
	})
	return slices.Compact(found)
}

// densest picks the cluster with the most clauses. A clause that is rare in the
// text breaks a tie, and then the shorter span.
func densest(found []match) (start, end int, ok bool) {
	var counts [MaxWords]float64
	for _, m := range found {
		counts[m.clause]++
	}
	best := 0.0
	for i, first := range found {
		var seen [MaxWords]bool
		score, last := 0.0, first.end
		for _, m := range found[i:] {
			if m.start > first.start+clusterBytes {
				break
			}
			if !seen[m.clause] {
				seen[m.clause] = true
				score, last = score+1+1/counts[m.clause], max(last, m.end)
			}
		}
		if score > best || score == best && last-first.start < end-start {
			best, start, end = score, first.start, last
		}
	}
	return start, end, best > 0
}
