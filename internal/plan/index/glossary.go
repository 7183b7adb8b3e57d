package index

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

const glossaryHeading = "Glossary: exact paths, ids and names from the omitted turns"

// glossaryEvents is how far back the glossary looks, which bounds its work.
const glossaryEvents = 600

// voiceWeights say how much a mention tells that a name will be typed again.
var voiceWeights = [voices]float64{
	byUser: 2, byAgent: 2, inCall: 4, inFile: 1, inSearch: 1, inOutput: 0.7, inReport: 1.5, inNotice: 0.3,
}

// glossary holds the names that are no longer in view, the most wanted first.
type glossary struct{ ranked []string }

// newGlossary ranks a name by how often and how lately it was mentioned, over
// the room that it takes.
func (w *writer) newGlossary() *glossary {
	inView := readable{}
	inView.read(w.relative(w.Beside))
	for _, it := range w.Shown {
		for i := range it.Entry.Events {
			text, _ := it.Text(i)
			for _, part := range Arguments(text) {
				inView.read(w.relative(part))
			}
		}
	}
	scores := map[string]float64{}
	for _, m := range w.mentions[max(0, len(w.mentions)-glossaryEvents):] {
		// A name counts for less in a crowd.
		weight := voiceWeights[m.voice] * w.fade(m.step) / math.Sqrt(math.Sqrt(float64(len(m.names))))
		for _, name := range m.names {
			name = w.relative(name)
			if w.folded(m.at) && !inView[name] {
				folder, base := splitPath(name)
				scores[name] += weight / float64(len(base)+len(folder)/3)
			}
		}
	}
	return &glossary{bestFirst(scores)}
}

func bestFirst(scores map[string]float64) []string {
	type scored struct {
		name  string
		score float64
	}
	all := make([]scored, 0, len(scores))
	for name, score := range scores {
		all = append(all, scored{name, score})
	}
	slices.SortFunc(all, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.name, b.name)
	})
	names := make([]string, len(all))
	for i := range all {
		names[i] = all[i].name
	}
	return names
}

// readable is a set of names that the model can already read.
type readable map[string]bool

func (r readable) read(text string) {
	for name := range literals(text) {
		r.add(name)
	}
}

// add notes name and the names that it spells out, such as a path's folder and file.
func (r readable) add(name string) {
	if r[name] {
		return
	}
	r[name] = true
	for i := range len(name) {
		if name[i] == '/' || name[i] == '.' {
			r[name[:i]], r[name[i+1:]] = true, true
		}
	}
}

// splitPath parts a path or URL after its last slash. Other names have no folder.
func splitPath(name string) (folder, base string) {
	i := strings.LastIndexByte(name, '/')
	if i <= 0 || name[i-1] == '/' {
		return "", name
	}
	return name[:i+1], name[i+1:]
}

// render shows the best names that fit, apart from those in the other sections.
// Files that share a folder share a line.
func (g *glossary) render(bytes int, otherSections string) string {
	shown := readable{}
	shown.read(otherSections)
	left := bytes - headingBytes(glossaryHeading) - len("paths: \nnames: \n")
	byFolder := map[string][]string{}
	for _, name := range g.ranked {
		if left < shortestLiteral {
			break
		}
		folder, base := splitPath(name)
		cost := len(base) + 1
		switch len(byFolder[folder]) {
		case 0:
			cost += len(folder)
		case 1:
			cost += len(": ")
		}
		if !shown[name] && cost <= left {
			left -= cost
			shown.add(name)
			byFolder[folder] = append(byFolder[folder], base)
		}
	}

	var b strings.Builder
	line := func(label string, names []string) {
		if len(names) > 0 {
			b.WriteString(label + ": " + strings.Join(names, " ") + "\n")
		}
	}
	var lone []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		switch files := byFolder[folder]; {
		case folder == "":
		case len(files) == 1:
			lone = append(lone, folder+files[0])
		default:
			line(folder, files)
		}
	}
	line("paths", lone)
	line("names", byFolder[""])
	return headed(glossaryHeading, b.String())
}
