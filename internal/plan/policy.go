package plan

import "github.com/unelide/unelide/internal/transcript"

// A Policy decides when and what to fold. Pins, valid cuts, spills and the
// budget hold under every policy. To change one decision, embed [Deep].
type Policy interface {
	// FoldAt gives the size that the messages may reach before they fold. It
	// is at most room, which is what the budget leaves for them.
	FoldAt(room int, when Moment) (tokens int)

	// Keep gives the size of the recent iterations that a fold leaves in view.
	// Free is the room that the pins leave, and the marker comes out of it.
	Keep(free, markerTokens int) (tokens int)

	// Sections lists what follows a fold's marker, in order.
	Sections(mode Mode) []Section

	// Rewrite gives spill records for results that were already sent whole.
	// Each of them breaks the provider's cache.
	Rewrite(path *Path) []transcript.Record
}

// Deep is the default policy. It folds when the room has run out or a fold is
// cheap, and then frees much of it, so that the provider's cache is seldom broken.
type Deep struct{}

// keptShare is the part of the free room that recent iterations keep.
const keptShare = 0.04

// FoldAt lets the messages fill their room, unless the moment suits a fold.
func (Deep) FoldAt(room int, when Moment) int {
	switch when {
	case AfterLapse:
		return share(room, lapsedShare)
	case AfterTask:
		return share(room, taskShare)
	case MidTask:
	}
	return room
}

// Keep leaves a few recent iterations.
func (Deep) Keep(free, _ int) int { return share(free, keptShare) }

// Sections gives the index and the working set, in every mode but Marker.
func (Deep) Sections(mode Mode) []Section {
	if mode == Marker {
		return nil
	}
	index, files := IndexSection(), WorkingSection()
	if mode != Index { // notes or a summary share the index's room
		index.Share, index.MostTokens, index.Growth, files.Share = 0.30, 12_000, 1.5, 0.35
	}
	return []Section{index, files}
}

// Rewrite changes nothing: between folds a view only grows.
func (Deep) Rewrite(*Path) []transcript.Record { return nil }
