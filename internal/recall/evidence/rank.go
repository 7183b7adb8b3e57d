package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/terms"
	"github.com/unelide/unelide/internal/transcript"
)

// group is facts that are shown together, such as a failure and its fix.
type group struct {
	facts   []fact
	command *command // if the facts are a command's
	earlier bool     // the command has failed since, with another cause
	score   float64
}

var kindWeight = map[string]float64{FailedCommand: 2, Blocker: 2, FilesChanged: 1, Decision: 0.9}

const (
	contextWeight = 0.4
	lookupWeight  = 0.3
	// A failure that keeps coming back will come again, whatever the work. It
	// scores as if it matched this share as well as the best fact.
	recurringShare = 0.2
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
		for _, g := range c.groups() {
			h.index.add(g)
		}
	}
	for _, f := range h.others {
		h.index.add(group{facts: []fact{f}})
	}
	return h.index
}

func (x *wordIndex) add(g group) {
	f := g.facts[0]
	text, context := f.text, f.context+"\n"+string(f.outcome)
	if f.outcome == transcript.Failed {
		text, context = text+"\n"+f.detail, context+" failure"
	}
	own := terms.Keywords(text)
	for word := range own {
		x.holders[word] = append(x.holders[word], holder{len(x.groups), 1})
	}
	for word := range terms.Keywords(context) {
		if !own[word] {
			x.holders[word] = append(x.holders[word], holder{len(x.groups), contextWeight})
		}
	}
	x.groups = append(x.groups, g)
}

// match gives each group's strength for the query, or 0 if it has too little of it.
// A command's words that no group has are its new arguments, and are not missed.
func (x *wordIndex) match(query string, isCommand bool) []float64 {
	rarity := func(holders int) float64 { return math.Log(1 + float64(len(x.groups))/float64(max(1, holders))) }
	matched, strength := make([]float64, len(x.groups)), make([]float64, len(x.groups))
	var whole float64
	for _, word := range slices.Sorted(maps.Keys(terms.Keywords(query))) {
		worth := rarity(len(x.holders[word]))
		if len(x.holders[word]) > 0 || !isCommand {
			whole += worth
		}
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
	asked, alike := x.match(req.Query, false), x.match(brief(redact.Text(req.Command)), true)
	var best float64
	for i, g := range x.groups {
		if g.command != nil {
			asked[i] += alike[i]
		}
		best = max(best, asked[i])
	}
	for i, g := range x.groups {
		g.score = asked[i]
		if g.recurs() {
			g.score += recurringShare * best
		}
		if g.command != nil && g.command == proposed && !g.earlier {
			g.score = math.Inf(1)
		}
		if g.score > 0 {
			g.score *= g.weight()
			groups = append(groups, g)
		}
	}
	sort := func() {
		slices.SortStableFunc(groups, func(a, b group) int {
			return cmp.Or(cmp.Compare(b.score, a.score), b.facts[0].time.Compare(a.facts[0].time))
		})
	}
	// Each further item with the same error, by the same speaker or of the same
	// command tells less.
	sort()
	sameDetail, sameCommand := map[string]float64{}, map[*command]float64{}
	for i, g := range groups {
		detail := causeOf(g.facts[0].detail)
		groups[i].score /= 1 + sameDetail[detail] + sameCommand[g.command]/2
		sameDetail[detail]++
		if g.command != nil {
			sameDetail[detail] += 2 // another report of an error tells next to nothing
			sameCommand[g.command]++
		}
	}
	sort()
	return groups
}

// recurs reports whether the group's error, or its command's failing, is a habit
// of the repository.
func (g group) recurs() bool {
	const often = 3
	if g.command == nil || g.facts[0].outcome == transcript.Denied {
		return false
	}
	c := g.facts[0].cause
	return len(c.sessions) > 1 || c.failures >= often || !g.earlier && (len(g.command.sessions) > 1 || g.command.failures >= often)
}

func (g group) weight() float64 {
	f := g.facts[0]
	weight := kindWeight[f.kind] / (1 + math.Log(1+float64(len(f.text))/400)) // a long answer has most words somewhere
	if g.command == nil {
		return weight
	}
	repeats := f.cause.failures + len(f.cause.sessions)
	if !g.earlier {
		repeats = max(repeats, g.command.failures+len(g.command.sessions))
	}
	weight *= 1 + math.Log(float64(repeats-1))/2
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
