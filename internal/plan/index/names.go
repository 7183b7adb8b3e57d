package index

import (
	"math"
	"slices"
	"strings"
)

// Names lists the names in hidden that cannot be read in shown, within so many
// bytes. It prefers short and frequent ones, and gives them in the order of the
// text, so that they sketch its outline.
func Names(hidden, shown string, bytes int) string {
	var names []string
	worth := map[string]float64{}
	for name := range literals(hidden) {
		if isMeasurement(name) {
			continue
		}
		if worth[name] == 0 {
			names = append(names, name)
		}
		worth[name]++
	}
	for name, uses := range worth {
		worth[name] = math.Sqrt(uses) / float64(len(name)+1)
	}
	known, chosen := readable{}, map[string]bool{}
	known.read(shown)
	for _, name := range bestFirst(worth) {
		if !known[name] && len(name) < bytes {
			bytes -= len(name) + 1
			known.add(name)
			chosen[name] = true
		}
	}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !chosen[name] }), " ")
}
