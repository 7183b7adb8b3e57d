package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
)

// group is facts that are shown together, such as a failure and its fix.
type group struct {
	facts   []fact
	command *command // if the facts are a command's
	score   float64
}

var kindWeight = map[string]float64{FailedCommand: 1.6, Blocker: 1.6, FilesChanged: 1, Decision: 0.9}

const (
	contextWeight = 0.4
	lookupWeight  = 0.3
	// A fact must have this share of the query's words, by their rarity, unless
	// the query is a whole message, of which a few rare words are enough.
	leastShare  = 0.34
	enoughWords = 2.5
)

// wordIndex says which groups hold each word, and how strongly.
type wordIndex struct {
	groups  []group
	holders map[string][]holder
}

type holder struct {
	group  int
	weight float64
}

func (h *History) indexed() *wordIndex {
	if h.index != nil {
		return h.index
	}
	h.index = &wordIndex{holders: map[string][]holder{}}
	for _, c := range h.order {
		if facts := c.facts(); facts != nil {
			h.index.add(group{facts: facts, command: c}, c.text+"\n"+c.why)
		}
	}
	for _, f := range h.others {
		if f.kind == Blocker {
			h.index.add(group{facts: []fact{f}}, f.text+"\n"+f.detail)
		} else {
			h.index.add(group{facts: []fact{f}}, f.text)
		}
	}
	return h.index
}

func (x *wordIndex) add(g group, text string) {
	own := terms.Keywords(text)
	for word := range own {
		x.holders[word] = append(x.holders[word], holder{len(x.groups), 1})
	}
	for word := range terms.Keywords(g.facts[0].context + "\n" + string(g.facts[0].outcome)) {
		if !own[word] {
			x.holders[word] = append(x.holders[word], holder{len(x.groups), contextWeight})
		}
	}
	x.groups = append(x.groups, g)
}

// match gives each group's strength for the query, or 0 if it has too little of it.
func (x *wordIndex) match(query string) []float64 {
	rarity := func(holders int) float64 { return math.Log(1 + float64(len(x.groups))/float64(max(1, holders))) }
	matched, strength := make([]float64, len(x.groups)), make([]float64, len(x.groups))
	var whole float64
	for _, word := range slices.Sorted(maps.Keys(terms.Keywords(query))) {
		worth := rarity(len(x.holders[word]))
		whole += worth
		for _, h := range x.holders[word] {
			matched[h.group] += worth
			strength[h.group] += worth * h.weight
		}
	}
	for i := range strength {
		if matched[i] < min(leastShare*whole, enoughWords*rarity(1)) {
			strength[i] = 0
		}
	}
	return strength
}

// rank gives the groups that bear on the request, the best first. That of the
// proposed command, if it ever failed, leads, and failures like it count too.
func (h *History) rank(req Request, proposed *command) (groups []group) {
	x := h.indexed()
	asked, alike := x.match(req.Query), x.match(redact.Text(req.Command))
	for i, g := range x.groups {
		g.score = asked[i]
		if g.command != nil {
			g.score += alike[i]
		}
		if g.command != nil && g.command == proposed {
			g.score = math.Inf(1)
		}
		if g.score > 0 {
			g.score *= g.facts[0].weight()
			groups = append(groups, g)
		}
	}
	sort := func() {
		slices.SortStableFunc(groups, func(a, b group) int {
			return cmp.Or(cmp.Compare(b.score, a.score), b.facts[0].time.Compare(a.facts[0].time))
		})
	}
	// Each further item with the same error, or by the same speaker, tells less.
	sort()
	before := map[string]float64{}
	for i, g := range groups {
		same := strings.Join(strings.FieldsFunc(g.facts[0].detail, unicode.IsDigit), "")
		groups[i].score /= 1 + before[same]/2
		before[same]++
	}
	sort()
	return groups
}

func (f fact) weight() float64 {
	length := 1 + math.Log(1+float64(len(f.text))/400) // a long answer has most words somewhere
	weight := kindWeight[f.kind] * (1 + math.Log(max(1, float64(f.count+f.sessions-1)))/2) / length
	if f.kind == FailedCommand && lookup().MatchString(f.text) {
		return weight * lookupWeight
	}
	return weight
}

// passage gives the sentence of text that has most of the query's words, and what follows it.
func passage(text, query string) string {
	asked := terms.Keywords(query)
	best, bestCount, start := 0, 0, 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], ". ") {
			continue
		}
		count := 0
		for word := range terms.Keywords(text[start:i]) {
			if asked[word] {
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
