package index

import (
	"slices"
	"strings"
)

// Names lists the names in hidden that are not in shown, the most frequent
// first, within so many bytes.
func Names(hidden, shown string, bytes int) string {
	counts := map[string]int{}
	for name := range literals(shown) {
		counts[name] = -1
	}
	var names []string
	for name := range literals(hidden) {
		if counts[name] >= 0 && !isMeasurement(name) {
			if counts[name]++; counts[name] == 1 {
				names = append(names, name)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return counts[b]*(len(a)+8) - counts[a]*(len(b)+8) })
	n := 0
	for ; n < len(names) && len(names[n]) < bytes; n++ {
		bytes -= len(names[n]) + 1
	}
	return strings.Join(names[:n], " ")
}
