package transcript

import "slices"

// PathTo gives the entries from the root of a log to leaf. The log must hold
// parents before their children, as a store does.
func PathTo(log []*Entry, leaf ID) []*Entry {
	var path []*Entry
	for _, e := range slices.Backward(log) {
		if e.ID == leaf {
			path, leaf = append(path, e), e.Parent
		}
	}
	slices.Reverse(path)
	return path
}
