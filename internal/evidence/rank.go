package evidence

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/terms"
)

// group is facts that are shown together, such as a failure and its fix.
type group struct {
	facts []fact
	score float64
}

var kindWeight = map[string]float64{FailedCommand: 1.6, Blocker: 1.6, FilesChanged: 1, Decision: 0.9}

const (
	contextWeight = 0.4
	// A fact must have this share of the query's words, by their rarity, unless
	// the query is a whole message, of which a few rare words are enough.
	leastShare  = 0.34
	enoughWords = 2.5
)

// words gives the distinct search terms of text.
func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(string(terms.Index(text))) {
		set[word] = true
	}
	return set
}

// rank gives the groups that bear on the query, the best first. That of the
// proposed command, if it ever failed, leads.
func (h *History) rank(query string, proposed *command) []group {
	var groups []group
	for _, c := range h.order {
		if facts := c.facts(); facts != nil {
			groups = append(groups, group{facts: facts})
			if c == proposed {
				groups[len(groups)-1].score = math.Inf(1)
			}
		}
	}
	for _, f := range h.others {
		groups = append(groups, group{facts: []fact{f}})
	}

	var asked []string
	for word := range words(query) {
		if !terms.Stop(word) {
			asked = append(asked, word)
		}
	}
	slices.Sort(asked)
	// held is how strongly each group holds each word, and spread how many hold it.
	held, spread := make([][]float64, len(groups)), make([]float64, len(asked))
	for i, g := range groups {
		f := g.facts[0]
		own, around := words(f.text+"\n"+f.detail), words(f.context)
		if f.kind == Decision {
			own = words(f.text)
		}
		held[i] = make([]float64, len(asked))
		for k, word := range asked {
			if own[word] {
				held[i][k] = 1
			} else if around[word] {
				held[i][k] = contextWeight
			}
			spread[k] += math.Ceil(held[i][k])
		}
	}
	rarity := func(holders float64) float64 { return math.Log(1 + float64(len(groups))/max(1, holders)) }
	var whole float64
	for _, holders := range spread {
		whole += rarity(holders)
	}
	needed := min(leastShare*whole, enoughWords*rarity(1))
	for i := range groups {
		var matched, strength float64
		for k, weight := range held[i] {
			matched += math.Ceil(weight) * rarity(spread[k])
			strength += weight * rarity(spread[k])
		}
		if f := groups[i].facts[0]; matched >= needed {
			length := 1 + math.Log(1+float64(len(f.text))/400) // a long answer has most words somewhere
			groups[i].score += strength * kindWeight[f.kind] * (1 + math.Log(max(1, float64(f.count+f.sessions-1)))/2) / length
		}
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return g.score == 0 })
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.facts[0].time.Compare(a.facts[0].time))
	})
	return groups
}

// passage gives the sentence of text that has most of the query's words, and what follows it.
func passage(text, query string) string {
	asked := words(query)
	best, bestCount, start := 0, 0, 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], ". ") {
			continue
		}
		count := 0
		for word := range words(text[start:i]) {
			if asked[word] && !terms.Stop(word) {
				count++
			}
		}
		if count > bestCount {
			best, bestCount = start, count
		}
		start = min(i+1, len(text))
	}
	if len(text) <= itemChars || best == 0 {
		return text
	}
	return "…" + strings.TrimSpace(text[best:])
}
