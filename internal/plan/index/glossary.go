package index

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const glossaryHeading = "Glossary: exact names from the omitted turns, by folder or by where they were seen"

// glossary chooses which names to show.
type glossary struct {
	w      *writer
	ranked []candidate
	inView []bool // by name id: the model can already read it
	joined []byte // a buffer, to look a path up without allocating
}

func (w *writer) newGlossary() *glossary {
	g := &glossary{w: w, ranked: w.rank(), inView: make([]bool, len(w.names))}
	whole := map[transcript.ID]bool{}
	for _, it := range w.Shown {
		for i := range it.Entry.Events {
			if text, swapped := it.Text(i); swapped {
				g.coverText(g.inView, text)
			} else {
				whole[it.Entry.Events[i].ID] = true
			}
		}
	}
	done := make([]bool, len(w.names))
	for _, s := range w.mentions {
		if !whole[s.event] {
			continue
		}
		for _, id := range s.names {
			if !done[id] {
				done[id] = true
				g.cover(g.inView, w.names[id].text)
			}
		}
	}
	return g
}

// coverText marks the names that can be read in text.
func (g *glossary) coverText(covered []bool, text string) {
	for name := range literals(text) {
		g.cover(covered, name)
	}
}

func (g *glossary) cover(covered []bool, name string) {
	g.parts(name, func(id int32) { covered[id] = true })
}

// parts yields name, and each name that it spells out between its separators,
// such as the file in a path or the field in a selector.
func (g *glossary) parts(name string, yield func(id int32)) {
	if g.w.folder != "" && name[0] != '/' && strings.ContainsAny(name, "./") {
		g.joined = append(append(append(g.joined[:0], g.w.folder...), '/'), name...)
		if id, ok := g.w.nameIDs[string(g.joined)]; ok {
			yield(id)
		}
	}
	const usual = 32 // enough to keep both lists off the heap
	starts, ends := make([]int, 1, usual), make([]int, 0, usual)
	for i := range len(name) {
		if c := name[i]; c == '/' || c == '.' || c == '-' {
			starts, ends = append(starts, i, i+1), append(ends, i)
		}
	}
	ends = append(ends, len(name))
	for _, start := range slices.Compact(starts) {
		for _, end := range ends {
			if end-start < shortestLiteral {
				continue
			}
			if id, ok := g.w.nameIDs[name[start:end]]; ok {
				yield(id)
			}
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

const (
	fromTalk   = "conversation"
	fromOutput = "commands and output"
)

// source names where a candidate was last seen.
func (g *glossary) source(c candidate) string {
	if c.call < 0 {
		return fromTalk
	}
	if file := g.w.calls[c.call].file; file != "" {
		return textutil.Clip(textutil.OneLine(path.Base(file)), 48)
	}
	return fromOutput
}

// pick is a name in the glossary, under its folder or source.
type pick struct {
	id          int32
	group, text string
	inFolder    bool
}

// choose takes the best names that fit and are not covered. A name that a later
// one spells out gives its room back.
func (g *glossary) choose(left int, covered []bool) []pick {
	picks := make([]pick, 0, min(len(g.ranked), max(0, left)/shortestLiteral))
	members, picked := map[string]int{}, make([]int32, len(covered)) // a name's place in picks, plus one
	for _, c := range g.ranked {
		if left < shortestLiteral {
			break
		}
		if covered[c.id] {
			continue
		}
		p := pick{id: c.id}
		p.group, p.text = splitPath(c.name)
		p.inFolder = p.group != ""
		if !p.inFolder {
			p.group = g.source(c)
		}
		cost := len(p.text) + 1
		switch n := members[p.group]; {
		case n == 0 && !p.inFolder:
			cost += len("in : ") + len(p.group)
		case n == 0:
			cost += len(p.group)
		case n == 1 && p.inFolder:
			cost += len(": ")
		}
		if cost > left {
			continue
		}
		left -= cost
		members[p.group]++
		g.parts(c.name, func(id int32) {
			covered[id] = true
			if i := picked[id] - 1; i >= 0 && !picks[i].inFolder {
				left += len(picks[i].text) + 1
				picks[i].text, picked[id] = "", 0
			}
		})
		picked[c.id], picks = int32(len(picks)+1), append(picks, p)
	}
	return slices.DeleteFunc(picks, func(p pick) bool { return p.text == "" })
}

// render shows the best names that fit, apart from those in the other sections.
func (g *glossary) render(bytes int, otherSections string) string {
	const pathsLabel = "paths: "
	covered := slices.Clone(g.inView)
	g.coverText(covered, otherSections)
	folders, sources := map[string][]string{}, map[string][]string{}
	for _, p := range g.choose(bytes-headingBytes(glossaryHeading)-len(pathsLabel)-1, covered) {
		groups := sources
		if p.inFolder {
			groups = folders
		}
		groups[p.group] = append(groups[p.group], p.text)
	}

	var b strings.Builder
	var lone []string
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if names := folders[folder]; len(names) == 1 {
			lone = append(lone, folder+names[0])
		} else {
			b.WriteString(folder + ": " + strings.Join(names, " ") + "\n")
		}
	}
	if len(lone) > 0 {
		b.WriteString(pathsLabel + strings.Join(lone, " ") + "\n")
	}
	for _, source := range slices.Sorted(maps.Keys(sources)) {
		b.WriteString("in " + source + ": " + strings.Join(sources[source], " ") + "\n")
	}
	return headed(glossaryHeading, b.String())
}
