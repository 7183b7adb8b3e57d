package index

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

const glossaryHeading = "Glossary: exact names from the omitted turns, by folder or by where they were seen"

// glossary chooses which names to show.
type glossary struct {
	w      *writer
	ranked []candidate
	inView []bool // by name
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
	for _, s := range w.sightings {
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

func (g *glossary) coverText(covered []bool, text string) {
	for name := range literals(text) {
		g.cover(covered, name)
	}
}

// cover marks name as readable, and with it each name that it spells out
// between its separators, such as the file in a path or the field in a selector.
func (g *glossary) cover(covered []bool, name string) {
	mark := func(name string) {
		if id, ok := g.w.nameIDs[name]; ok {
			covered[id] = true
		}
	}
	if g.w.folder != "" && name[0] != '/' && strings.ContainsAny(name, "./") {
		mark(g.w.folder + "/" + name)
	}
	separator := func(i int) bool { return name[i] == '/' || name[i] == '.' || name[i] == '-' }
	for start := 0; start+shortestLiteral <= len(name); start++ {
		if start > 0 && !separator(start-1) && !separator(start) {
			continue
		}
		for end := start + shortestLiteral; end <= len(name); end++ {
			if end == len(name) || separator(end) {
				mark(name[start:end])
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

// render shows the best names that fit, apart from those in the other parts.
func (g *glossary) render(bytes int, otherParts ...string) string {
	covered := slices.Clone(g.inView)
	for _, text := range otherParts {
		g.coverText(covered, text)
	}
	const pathsLabel = "paths: "
	folders, sources := map[string][]string{}, map[string][]string{}
	left := bytes - headingBytes(glossaryHeading) - len(pathsLabel) - 1
	for _, c := range g.ranked {
		if left < shortestLiteral {
			break
		}
		if covered[c.id] {
			continue
		}
		groups := folders
		group, name := splitPath(c.name)
		cost := len(name) + 1
		switch {
		case group == "":
			groups, group = sources, g.source(c)
			if groups[group] == nil {
				cost += len("in : ") + len(group)
			}
		case len(groups[group]) == 0:
			cost += len(group)
		case len(groups[group]) == 1:
			cost += len(": ")
		}
		if cost <= left {
			left -= cost
			groups[group] = append(groups[group], name)
			g.cover(covered, c.name)
		}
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
	return section(glossaryHeading, b.String())
}
