package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/transcript"
)

// Names lists the names in hidden that cannot be read in shown, within so many
// bytes. It prefers short and frequent ones, and gives them in the order of the
// text, so that they sketch its outline.
func Names(hidden, shown string, bytes int) string {
	var j Journal
	j.catchUp(nil)
	j.noteNames(transcript.ID{}, inOutput, -1, hidden)
	if len(j.mentions) == 0 {
		return ""
	}
	g := glossary{w: &writer{Journal: &j}}
	covered, chosen := make([]bool, len(j.names)), make([]bool, len(j.names))
	g.coverText(covered, shown)

	// With only one event, a name's id is also its position in these lists.
	ids, counts := slices.Clone(j.mentions[0].names), j.mentions[0].counts
	worth := func(id int32) float32 { return sqrt(float32(counts[id])) / float32(len(j.names[id].text)+1) }
	slices.SortStableFunc(ids, func(a, b int32) int { return cmp.Compare(worth(b), worth(a)) })
	for _, id := range ids {
		if text := j.names[id].text; !covered[id] && len(text) < bytes {
			bytes -= len(text) + 1
			g.parts(text, func(part int32) {
				covered[part] = true
				if chosen[part] {
					chosen[part], bytes = false, bytes+len(j.names[part].text)+1
				}
			})
			chosen[id] = true
		}
	}
	var names []string
	for id, n := range j.names {
		if chosen[id] {
			names = append(names, n.text)
		}
	}
	return strings.Join(names, " ")
}
